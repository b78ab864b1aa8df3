"""Keeps converted models in the user's cache, so that only their first use needs time or a network."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import platformdirs
from filelock import FileLock

from streamasr.errors import StreamasrError


def download(repository: str, revision: str | None, names: Sequence[str]) -> Path:
    """Return the folder that holds the named files of a hub repository."""
    from huggingface_hub import hf_hub_download

    try:
        return [Path(hf_hub_download(repository, name, revision=revision)) for name in names][-1].parent
    except Exception as error:  # The hub client passes on its HTTP library's errors, which share no base.
        cause = str(error).strip().partition("\n")[0]
        raise StreamasrError(f"model '{repository}' is no folder here, and cannot be downloaded: {cause}") from error


def stamp(path: Path) -> tuple[int, int]:
    """Return something that changes whenever the file does."""
    try:
        found = path.stat()
    except OSError as error:
        raise StreamasrError(f"cannot read {path}: {error.strerror}") from error
    return found.st_size, found.st_mtime_ns


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:8]


def converted(source: str, version: object, convert: Callable[[Path], None]) -> Path:
    """Return the folder that `convert` filled for this `version` of `source`, calling it only if there is none.

    The folder gets its name only when it is whole and on disk, so an interrupted conversion leaves no trace
    that the next one would trust. Other versions are deleted.
    """
    name = f"{re.sub(r'[^0-9A-Za-z]+', '-', Path(source).name)}-{digest(source)}"
    folder = platformdirs.user_cache_path("streamasr") / f"{name}-{digest(version)}"
    if folder.is_dir():
        return folder
    draft = folder.with_suffix(".draft")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{name}.lock")):
            if not folder.is_dir():
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir(mode=0o700)
                try:
                    convert(draft)
                    for path in draft.iterdir():
                        with path.open("r+b") as file:
                            os.fsync(file.fileno())
                    draft.rename(folder)
                finally:
                    for stale in set(folder.parent.glob(f"{name}-*")) - {folder}:
                        shutil.rmtree(stale, ignore_errors=True)
    except OSError as error:
        raise StreamasrError(f"cannot store the model in {folder.parent}: {error}") from error
    return folder
