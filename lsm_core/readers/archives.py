"""Unpacks zip files."""

import stat
import zipfile
import zlib
from pathlib import Path
from typing import IO

from lsm_core.errors import LimitError, UnreadableFileError

MOST_UNPACKED_BYTES = 20 * 2**30
MOST_MEMBERS = 20_000


def unpack(archive: Path | IO[bytes], folder: Path, name: str) -> None:
    """Extract the data files. Links and the hidden files that macOS adds are left out."""
    try:
        with zipfile.ZipFile(archive) as zipped:
            members = zipped.infolist()
            if len(members) > MOST_MEMBERS or sum(member.file_size for member in members) > MOST_UNPACKED_BYTES:
                raise LimitError(
                    f"{name}: it unpacks to more than {MOST_UNPACKED_BYTES // 2**30} GB or {MOST_MEMBERS:,} files. "
                    "Zip only the layers that the study needs."
                )
            for member in members:
                member.filename = member.filename.replace("\\", "/")
                hidden = any(part.startswith((".", "__MACOSX")) and part != "." for part in member.filename.split("/"))
                if not hidden and not stat.S_ISLNK(member.external_attr >> 16):
                    zipped.extract(member, folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, NotImplementedError) as error:
        raise UnreadableFileError(
            f"{name}: this zip is damaged or has a password. Unpack it yourself, or get a fresh copy."
        ) from error
