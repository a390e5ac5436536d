"""Reads text, and writes files and folders so that they appear whole or not at all."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import chardet

UNFINISHED = ".unfinished-"


def read_text(path: Path) -> str:
    data = path.read_bytes()
    return data.decode(chardet.detect(data, max_bytes=len(data) + 1)["encoding"] or "utf-8", errors="replace")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, data: object) -> None:
    write_text(path, json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def write_text(path: Path, text: str) -> None:
    with new_file(path) as draft:
        draft.write_bytes(text.encode())


def _draft_of(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(UNFINISHED + secrets.token_hex(6) + path.suffix)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a place to write to. It replaces `path` once the block has ended well."""
    draft = _draft_of(path)
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill. It becomes `path` once the block has ended well, unless another writer was first."""
    draft = _draft_of(path)
    draft.mkdir()
    try:
        yield draft
        try:
            draft.rename(path)
        except OSError:
            if not path.is_dir():
                raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
