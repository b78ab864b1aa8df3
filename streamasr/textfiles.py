"""Reads the text files that users write."""

from pathlib import Path

from streamasr.errors import StreamasrError

MAX_BYTES = 16 << 20


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(max_bytes + 1)
    except OSError as error:
        raise StreamasrError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise StreamasrError(f"{path} is not UTF-8 text: save it as UTF-8") from error
    if "\0" in text:
        raise StreamasrError(f"{path}, line {text.count(chr(10), 0, text.index(chr(0))) + 1}: a NUL is no text")
    if len(text) > max_bytes:
        raise StreamasrError(f"{path} is over the limit of {max_bytes >> 20} MB")
    return text
