"""Keeps converted models in the user's cache, so that only their first use needs time or a network."""

import hashlib
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import platformdirs
import xxhash
from filelock import FileLock
lazy from huggingface_hub import constants, hf_hub_download

from streamasr.errors import StreamasrError

SEAL, DAY_SECONDS = "checksum", 86_400


def download(repository: str, revision: str | None, names: Sequence[str]) -> Path:
    """Return the folder that holds the named files of a hub repository, all from one commit."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # The hub client reads this as it is imported.
    # Mirrors ask for a time-out of decades, which overflows as the hub client connects.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, DAY_SECONDS)
    try:
        for name in names:
            folder = Path(hf_hub_download(repository, name, revision=revision)).parent
            revision = folder.name
    except Exception as error:  # The hub client passes on its HTTP library's errors, which share no base.
        cause = str(error).strip().partition("\n")[0]
        raise StreamasrError(f"model '{repository}' is no folder here, and cannot be downloaded: {cause}") from error
    # A killed download leaves a part that is never resumed. Nobody writes to one whose blob is whole.
    for part in folder.parents[1].glob("blobs/*.incomplete"):
        if part.with_name(part.name.partition(".")[0]).exists():
            with suppress(OSError):
                part.unlink()
    return folder


@contextmanager
def downloaded(repository: str, revision: str | None, names: Sequence[str]) -> Iterator[Path]:
    """Yield what `download` returns. The hub client never fetches a file twice, even a damaged one."""
    folder = download(repository, revision, names)
    try:
        yield folder
    except OSError:
        raise
    except Exception as error:  # Each reader of these files has errors of its own.
        raise StreamasrError(f"{error}; if the download is damaged, delete {folder.parents[1]}") from error


def stamp(path: Path) -> tuple[int, int]:
    """Return something that changes whenever the file does."""
    try:
        found = path.stat()
    except OSError as error:
        raise StreamasrError(f"cannot read {path}: {error.strerror}") from error
    return found.st_size, found.st_mtime_ns


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:8]


def fingerprint(folder: Path) -> bytes:
    """Every byte counts: kernels index by what arrays hold, and damaged weights would give wrong words."""
    total = xxhash.xxh3_64()
    for path in sorted(set(folder.iterdir()) - {folder / SEAL}):
        with path.open("rb") as file:
            total.update(path.name.encode() + hashlib.file_digest(file, xxhash.xxh3_64).digest())
    return total.digest()


def is_whole(folder: Path) -> bool:
    return (folder / SEAL).is_file() and (folder / SEAL).read_bytes() == fingerprint(folder)


def is_read_only(folder: Path) -> bool:
    """A folder that is yet to be made is judged by the nearest that exists."""
    return not os.access(next(filter(os.path.exists, [folder, *folder.absolute().parents])), os.W_OK)


def spare_cache() -> Path:
    """Return a temporary folder for a user whose home is read-only. Code is loaded from it, so it must be theirs."""
    user = 0 if os.name == "nt" else os.getuid()  # Windows reports 0 as every file's owner.
    folder = Path(tempfile.gettempdir(), f"streamasr-cache-{user}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != user:
        raise PermissionError(f"{folder} is a link or belongs to another user")
    return folder


def converted(source: str, version: object, convert: Callable[[Path], None]) -> Path:
    """Return the folder that `convert` filled for this `version` of `source`, calling it only if there is none,
    or if that is damaged.

    The folder gets its name only when it is whole and on disk, so an interrupted conversion leaves no trace
    that the next one would trust. Other versions are deleted. What a read-only cache lacks goes to the spare one.
    """
    name = f"{re.sub(r'[^0-9A-Za-z]+', '-', Path(source).name)}-{digest(source)}"
    folder = platformdirs.user_cache_path("streamasr") / f"{name}-{digest(version)}"
    try:
        if is_whole(folder):
            return folder
        if is_read_only(folder.parent):
            folder = spare_cache() / folder.name
        draft = folder.with_suffix(".draft")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{name}.lock")):
            if not is_whole(folder):
                for stale in folder.parent.glob(f"{name}-*"):
                    shutil.rmtree(stale, ignore_errors=True)
                draft.mkdir(mode=0o700)
                try:
                    convert(draft)
                    (draft / SEAL).write_bytes(fingerprint(draft))
                    for path in draft.iterdir():
                        with path.open("r+b") as file:
                            os.fsync(file.fileno())
                    draft.rename(folder)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise StreamasrError(f"cannot store the model in {folder.parent}: {error}") from error
    return folder


def mapped(source: str, version: object, build: Callable[[], Sequence[np.ndarray]]) -> list[np.ndarray]:
    """Return the arrays that `build` makes for this `version` of `source`, memory-mapped from the cache."""

    def convert(folder: Path) -> None:
        for index, table in enumerate(build()):
            np.save(folder / f"{index:02}.npy", table)

    paths = sorted(converted(source, version, convert).glob("*.npy"))
    return [np.asarray(np.load(path, mmap_mode="c")) for path in paths]
