"""Writes that leave every file whole, whenever they are stopped."""

import fcntl
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from topoform.model.errors import DiskError, Problem

_STAGING = ".topoform-new"


@contextmanager
def disk_errors(doing: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        file = str(error.filename or doing).replace(_STAGING, "")
        hint = "check the free space and permissions, and run the command again"
        raise DiskError(Problem(f"cannot be written: {error.strerror}", hint, file=file)) from None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes other runs wait. The lock is on the folder itself, so a killed run leaves nothing behind."""
    with disk_errors(folder):
        descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems lock no folders
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def holds(path: Path, data: bytes) -> bool:
    try:
        return path.stat().st_size == len(data) and path.read_bytes() == data
    except OSError:
        return False


def staging_path(path: Path) -> Path:
    return path.with_name(path.name + _STAGING)


def write_files(files: Mapping[Path, bytes]) -> None:
    """Writes all of them beside their places first, so that a full disk changes nothing; then renames them in order."""
    try:
        for path, data in files.items():
            with disk_errors(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                staging_path(path).unlink(missing_ok=True)
                with staging_path(path).open("xb") as file:
                    file.write(data)
                with suppress(FileNotFoundError):
                    staging_path(path).chmod(path.stat().st_mode)
        for path in files:
            with disk_errors(path):
                staging_path(path).replace(path)
    except BaseException:
        for path in files:
            with suppress(OSError):
                staging_path(path).unlink()
        raise
