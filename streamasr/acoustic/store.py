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


def converted(name: str, identity: object, convert: Callable[[Path], None]) -> Path:
    """Return the folder that `convert` filled for this `identity`, calling it only if there is none.

    The folder gets its name only when it is whole and on disk, so an interrupted conversion leaves no trace
    that the next one would trust.
    """
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:12]
    folder = platformdirs.user_cache_path("streamasr") / f"{re.sub(r'[^0-9A-Za-z]+', '-', name)}-{digest}"
    if folder.is_dir():
        return folder
    draft = folder.with_suffix(".draft")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                try:
                    convert(draft)
                    for path in draft.iterdir():
                        with path.open("r+b") as file:
                            os.fsync(file.fileno())
                    draft.rename(folder)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise StreamasrError(f"cannot store the model in {folder.parent}: {error}") from error
    return folder
