"""Unpacks zip files."""

import errno
import lzma
import re
import shutil
import stat
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO

from lsm_core.errors import LimitError, UnreadableFileError
from lsm_core.runtime.limits import limits, size_text
from lsm_core.schema import WINDOWS_RESERVED

_MOST_MEMBERS = 20_000
_MOST_DEPTH = 20
_LONGEST_NAME = 200
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)
# Faults of the zip and not of the disk: bad data, a bad offset, or one name for a file and a folder.
_PATH_FAULTS = (None, errno.EINVAL, errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG)


def plain_name(name: str) -> str:
    """One part of a path, which every system can store and none reads as a way out of its folder."""
    name = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).strip(". ")
    name = re.sub(rf"(?i)^({WINDOWS_RESERVED})(?=\.|$)", r"\1_", name)
    return name.encode(errors="replace")[-_LONGEST_NAME:].decode(errors="ignore").lstrip(". ") or "file"


def unpack(archive: Path | IO[bytes], folder: Path, name: str, require_room: Callable[[int], None]) -> None:
    """Extract the data files. Links, paths that climb, and the hidden files that macOS adds are left out."""
    damaged = UnreadableFileError(
        f"{name}: this zip is damaged or has a password. Unpack it yourself, or get a fresh copy."
    )
    try:
        with zipfile.ZipFile(archive) as zipped:
            members, most = zipped.infolist(), limits().unpacked_bytes
            size = sum(member.file_size for member in members)
            if len(members) > _MOST_MEMBERS or size > most:
                raise LimitError(
                    f"{name}: it unpacks to more than {size_text(most)} or {_MOST_MEMBERS:,} files. Zip only the "
                    "layers that the study needs."
                )
            require_room(size)
            for member in members:
                if target := _place_of(member, folder):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with zipped.open(member) as packed, target.open("wb") as file:
                        shutil.copyfileobj(packed, file)
    except _DAMAGE as error:
        raise damaged from error
    except OSError as error:
        if error.errno not in _PATH_FAULTS:
            raise
        raise damaged from error


def _place_of(member: zipfile.ZipInfo, folder: Path) -> Path | None:
    *folders, file = member.filename.replace("\\", "/").split("/")
    parts = [part for part in (*folders, file) if part not in ("", ".")]
    hidden = any(part.startswith((".", "__MACOSX")) for part in parts)
    if file in ("", ".") or hidden or len(parts) > _MOST_DEPTH or stat.S_ISLNK(member.external_attr >> 16):
        return None
    return folder.joinpath(*map(plain_name, parts))
