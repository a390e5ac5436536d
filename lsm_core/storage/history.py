"""The last changes to a study's data and settings, so that each can be told and undone.

A change is found by comparing the study before and after, so no edit can forget to report itself. Scenarios are apart:
undoing a change to the data leaves them as they are.
"""

from __future__ import annotations

import contextlib
import secrets
import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath

import tomlkit

from lsm_core.errors import InputError
from lsm_core.schema import FORMAT
from lsm_core.storage.files import discard, new_folder, read_stored, size_of, write_json
from lsm_core.storage.staged_uploads import REPLACED, UPLOAD_FOLDERS, move_in, new_staging_folder, retire
from lsm_core.storage.study_file import Document, editing, read_document
from lsm_core.storage.workspace import Workspace

_MOST_CHANGES = 20


@dataclass(frozen=True)
class Change:
    """`before` and `after` are the settings, as TOML. Files are named by their paths in the study's folder."""

    identity: str
    before: str
    after: str
    added: list[str]
    put_aside: list[str]
    deleted: list[str]

    @property
    def replaced(self) -> list[str]:
        return [path for path in map(_former_place, self.put_aside) if path not in self.deleted]


def _former_place(put_aside: str) -> str:
    folder, *_, name = PurePosixPath(put_aside).parts
    return f"{folder}/{name}"


def _settings(document: Document) -> Document:
    return {key: value for key, value in document.items() if key != "scenarios"}


def _same(first: str, second: str) -> bool:
    return first == second or tomlkit.parse(first).unwrap() == tomlkit.parse(second).unwrap()


@dataclass(frozen=True)
class History:
    workspace: Workspace
    study_file: Path

    @property
    def _file(self) -> Path:
        return self.workspace.results(self.study_file).folder / ".changes.json"

    def _changes(self) -> list[Change]:
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            return [Change(**change) for change in read_stored(self._file)["changes"]]
        return []

    def _save(self, changes: list[Change]) -> None:
        write_json(self._file, {"format": FORMAT, "changes": list(map(asdict, changes[-_MOST_CHANGES:]))})

    def _listed(self, pattern: str) -> set[str]:
        folder = self.study_file.parent
        return {
            path.relative_to(folder).as_posix() for name in UPLOAD_FOLDERS for path in (folder / name).glob(pattern)
        }

    def _state(self) -> tuple[str, set[str], set[str]]:
        settings = tomlkit.dumps(_settings(read_document(self.study_file)))
        return settings, self._listed("[!.]*"), self._listed(f"{REPLACED}/*/*")

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        """All that the block does is one change, and nobody else changes the study meanwhile."""
        with (lock := self.workspace.locked(self.study_file)):
            if lock.lock_counter > 1:
                yield
                return
            if not self.study_file.exists():
                raise InputError("This study was deleted, so nothing was changed.")
            self.workspace.finish_uploads(self.study_file)
            before, files, aside = self._state()
            try:
                yield
            finally:
                with contextlib.suppress(OSError, InputError):  # The change itself has been made, or refused.
                    after, files_now, aside_now = self._state()
                    moved = sorted(files_now - files), sorted(aside_now - aside), sorted(files - files_now)
                    if any(moved) or not _same(before, after):
                        self._save([*self._changes(), Change(secrets.token_hex(6), before, after, *moved)])

    def last(self) -> Change | None:
        """None if the study has since been edited in another program."""
        changes = self._changes()
        if not changes:
            return None
        settings, _, aside = self._state()
        return changes[-1] if _same(settings, changes[-1].after) and aside >= set(changes[-1].put_aside) else None

    def undo(self, identity: str) -> None:
        """What the change added is put aside in its turn, so undoing destroys nothing."""
        folder = self.study_file.parent
        with self.workspace.locked(self.study_file):
            change = self.last()
            if change is None or change.identity != identity:
                raise InputError("The study has changed since, perhaps in another tab, so nothing was undone.")
            for name in UPLOAD_FOLDERS:
                added, back = (
                    [folder / path for path in paths if path.startswith(f"{name}/")]
                    for paths in (change.added, change.put_aside)
                )
                if added or back:
                    with new_folder(staged := new_staging_folder(folder / name)) as draft:
                        for file in back:
                            (shutil.copytree if file.is_dir() else shutil.copyfile)(file, draft / file.name)
                        for file in added:
                            retire(draft, file.name)
                    move_in(staged)
            with editing(self.study_file) as document:
                scenarios = {key: value for key, value in document.items() if key not in _settings(document)}
                document.clear()
                document.update(tomlkit.parse(change.before).unwrap() | scenarios)
            self._save(self._changes()[:-1])
            for path in change.put_aside:
                discard(folder / path)

    def earlier_bytes(self) -> int:
        """Of the files that were replaced or deleted."""
        return sum(size_of(self.study_file.parent / name / REPLACED) for name in UPLOAD_FOLDERS)

    def discard_earlier(self) -> None:
        with self.workspace.locked(self.study_file):
            for name in UPLOAD_FOLDERS:
                discard(self.study_file.parent / name / REPLACED)
        self.workspace.release_room()
