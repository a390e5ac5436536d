"""Work that is kept under a key made from all that it depends on. Anything here can be made again."""

import contextlib
import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsm_core.storage.files import UNFINISHED, new_folder, read_json

# Raise this when a change to the code alters what a key yields.
REVISION = 1
_LIMIT_GB = 20
_IN_USE_SECONDS = 3600
_TIDY_SECONDS = 600
_MANIFEST = "entry.json"
_SMALL_FILE = 256 * 1024
# File times are coarse, so a file this fresh could change again and keep its time.
_SETTLE_SECONDS = 2


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps([REVISION, *parts], sort_keys=True, default=str).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Entry:
    folder: Path
    facts: dict[str, Any]


@dataclass(frozen=True)
class Cache:
    folder: Path

    def entry(self, key: str, build: Callable[[Path], dict[str, Any]]) -> Entry:
        """The entry for `key`. If it is absent or damaged, `build` fills a folder and returns facts to keep with it."""
        if found := self.find(key):
            return found
        folder = self.folder / key
        is_damaged = folder.exists()
        with new_folder(folder) as draft:
            facts = build(draft)
            sizes = {path.relative_to(draft).as_posix(): path.stat().st_size for path in _files_in(draft)}
            (draft / _MANIFEST).write_text(json.dumps({"facts": facts, "sizes": sizes}), encoding="utf-8")
            if is_damaged and not self.find(key):
                shutil.rmtree(folder, ignore_errors=True)
        return Entry(folder, read_json(folder / _MANIFEST)["facts"])

    def find(self, key: str) -> Entry | None:
        folder = self.folder / key
        try:
            manifest = read_json(folder / _MANIFEST)
            if any((folder / name).stat().st_size != size for name, size in manifest["sizes"].items()):
                return None
            os.utime(folder)
            return Entry(folder, manifest["facts"])
        except (OSError, ValueError, KeyError):
            return None

    def tidy(self) -> None:
        """Delete what a killed process left, and the entries used longest ago until the rest fit in LSM_CACHE_GB.

        Nothing used in the last hour is touched, since another process may be working with it.
        """
        stamp, now = self.folder / "tidied", time.time()
        with contextlib.suppress(OSError):  # Another process may be tidying too.
            if stamp.exists() and now - stamp.stat().st_mtime < _TIDY_SECONDS:
                return
            stamp.touch()
            room = float(os.environ.get("LSM_CACHE_GB") or _LIMIT_GB) * 1e9
            for folder in sorted(filter(Path.is_dir, self.folder.iterdir()), key=lambda path: -path.stat().st_mtime):
                files = [file.stat() for file in _files_in(folder)]
                size = sum(file.st_size for file in files)
                idle = now - max([folder.stat().st_mtime, *(file.st_mtime for file in files)]) > _IN_USE_SECONDS
                if idle and (size > room or folder.name.startswith(UNFINISHED)):
                    shutil.rmtree(folder, ignore_errors=True)
                else:
                    room -= size

    def digest(self, path: Path) -> str:
        """A hash of the file's bytes. That of a large file is remembered until the file is touched."""
        status = path.stat()
        changed = max(status.st_mtime, status.st_ctime)
        if status.st_size < _SMALL_FILE or 0 <= time.time() - changed < _SETTLE_SECONDS:
            return _hash_of(path)
        key = key_of("digest", path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return str(self.entry(key, lambda _: {"digest": _hash_of(path)}).facts["digest"])


def _files_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def _hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
