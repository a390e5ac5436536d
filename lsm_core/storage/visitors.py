"""The private workspaces of a server's visitors. Each is named by a hash of a secret that only its visitor holds."""

import contextlib
import hashlib
import os
import re
import secrets
import time
from collections.abc import Container
from pathlib import Path

from lsm_core.errors import InputError, LimitError
from lsm_core.runtime.limits import GB, setting
from lsm_core.storage.files import IN_USE_SECONDS, discard, discard_abandoned
from lsm_core.storage.workspace import Workspace


def expiry_days() -> float:
    return setting("LSM_EXPIRY_DAYS", 7)


def quota_bytes() -> float:
    return setting("LSM_QUOTA_GB", 2) * GB


def most_visitors() -> float:
    return setting("LSM_MOST_VISITORS", 200)


def new_secret() -> str:
    return secrets.token_hex(24)


def is_secret(text: str | None) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{48}", text or ""))


def _spaces() -> Path:
    return Workspace.default().folder / "visitors"


def workspace_of(secret: str | None) -> Workspace:
    if not (secret and is_secret(secret)):
        raise InputError("This server finds your studies by a cookie. Allow cookies for it, and reload the page.")
    return Workspace(_spaces() / hashlib.sha256(secret.encode()).hexdigest()[:32], quota_bytes())


def admit(workspace: Workspace) -> None:
    """Note a visit, which puts off the expiry."""
    if not workspace.folder.is_dir():
        if len(list(_spaces().glob("[!.]*"))) >= most_visitors():
            raise LimitError("This server has no room for another visitor. Ask its host to allow more.")
        workspace.folder.mkdir(0o700, parents=True, exist_ok=True)
    os.utime(workspace.folder)


def expire(busy: Container[Path]) -> None:
    """Delete the workspaces that nobody has visited for too long. One with no study goes within the hour."""
    discard_abandoned(_spaces())
    for folder in _spaces().glob("[!.]*"):
        with contextlib.suppress(OSError):
            allowed = expiry_days() * 86400 if any(folder.glob("studies/[!.]*")) else IN_USE_SECONDS
            if time.time() - folder.stat().st_mtime > allowed and folder not in busy:
                discard(folder)
