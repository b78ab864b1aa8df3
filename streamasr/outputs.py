"""Writes the files that users ask for: whole or not at all, never over an input, and over no other file unasked."""

import os
import secrets
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from streamasr.errors import StreamasrError

STDOUT, STDERR = 1, 2


class OutputExists(StreamasrError):
    """There is a file at the path, and replacing it was not asked for."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} exists: add --overwrite to replace it")


def identity(file: Path | int) -> tuple[int, int] | str:
    """Return what all the names of a file share. One that is not there yet has only its path."""
    try:
        status = os.stat(file)  # noqa: PTH116 (it may be a descriptor)
    except OSError:
        return os.path.realpath(str(file))
    return status.st_dev, status.st_ino


def descriptor_of(path: Path) -> int | None:
    """Return STDOUT or STDERR if `path` leads there, as /dev/stdout does even when the shell sends it to a file."""
    return next((descriptor for descriptor in (STDOUT, STDERR) if identity(descriptor) == identity(path)), None)


def is_stream(path: Path) -> bool:
    """A pipe or a terminal has no contents to lose, and must be written to rather than replaced."""
    return bool(descriptor_of(path)) or path.is_fifo() or path.is_char_device()


class Outputs:
    """Call `check` before the work that makes a file, and `write` after it. An input may be a folder."""

    def __init__(self, inputs: Iterable[Path] = (), overwrite: bool = False) -> None:
        self._inputs, self._overwrite = {identity(path): path for path in inputs}, overwrite

    def protect(self, path: Path) -> None:
        self._inputs[identity(path)] = path

    def check(self, path: Path) -> None:
        target = Path(os.path.realpath(path))
        if path.is_file() or not path.exists():
            for place in [path, *target.parents] if path.exists() else [path]:
                if source := self._inputs.get(identity(place)):
                    raise StreamasrError(f"cannot write {path}: that would replace the input {source}")
        if is_stream(path):
            return
        if os.path.lexists(target):
            if not target.is_file():
                raise StreamasrError(f"cannot write {path}: it is {'a folder' if target.is_dir() else 'not a file'}")
            if not self._overwrite:
                raise OutputExists(path)
            if not os.access(target, os.W_OK):
                raise StreamasrError(f"cannot write {path}: it is read-only")
        folder = next(filter(os.path.lexists, target.parents), target.parent)
        if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
            raise StreamasrError(f"cannot write {path}: {folder} is not a folder that you can write to")

    def write(self, path: Path, data: bytes, private: bool = False) -> None:
        """A symbolic link is followed. A replaced file keeps its mode, unless it is `private` to its owner."""
        self.check(path)
        try:
            if is_stream(path):
                descriptor = descriptor_of(path)
                with open(descriptor or path, "wb", closefd=not descriptor) as stream:
                    stream.write(data)
            else:
                self._publish(Path(os.path.realpath(path)), data, private)
        except BrokenPipeError:
            raise
        except FileExistsError as error:
            raise OutputExists(path) from error
        except OSError as error:
            raise StreamasrError(f"cannot write {path}: {error.strerror}") from error

    def _publish(self, target: Path, data: bytes, private: bool) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".streamasr-{secrets.token_hex(8)}.draft")
        old = target.stat() if self._overwrite and target.exists() else None
        try:
            write_draft(draft, data, 0o600 if private or old else 0o666)
            if old and not private:
                inherit(draft, old)
            if self._overwrite:
                draft.replace(target)
            else:
                rename_to_new(draft, target)
        finally:
            draft.unlink(missing_ok=True)


def write_draft(draft: Path, data: bytes, mode: int) -> None:
    """Where the system can, the draft gets its name only once it is whole, so that a kill leaves nothing behind."""

    def fill(file: BinaryIO) -> None:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())

    with (
        suppress(AttributeError, OSError),
        os.fdopen(os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, mode), "wb") as file,
    ):
        fill(file)
        # Only when it is given a descriptor does Python call linkat, which follows /proc's link.
        os.link(f"/proc/self/fd/{file.fileno()}", draft, src_dir_fd=file.fileno())
        return
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        fill(file)


def inherit(draft: Path, old: os.stat_result) -> None:
    """Not every user may give a file away, and not every system has owners and modes."""
    with suppress(AttributeError, OSError):
        os.chown(draft, old.st_uid, old.st_gid)
    with suppress(OSError):
        draft.chmod(stat.S_IMODE(old.st_mode))


def rename_to_new(draft: Path, target: Path) -> None:
    """Raise FileExistsError if the name is taken, however lately."""
    try:
        os.link(draft, target)
    except OSError:
        # FAT and some network file systems have no hard links. There, claim the name first.
        target.touch(exist_ok=False)
        draft.replace(target)
