"""A trained model's file: safetensors, with a JSON header among its metadata. It holds no code."""

from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from streamasr.errors import StreamasrError
from streamasr.features.cepstra import Recipe
from streamasr.kinds import KINDS
from streamasr.language.ngram.arpa import Entry
from streamasr.outputs import Outputs

FORMAT_VERSION = 2
MAX_BYTES, MAX_NAMES = 1 << 30, 1000
Arrays = dict[str, np.ndarray]


class Version(msgspec.Struct):
    version: int


class Limit(msgspec.Struct, frozen=True):
    """In so much `din`, the most that a phrase's distance may be, over that of the others to the given `power`."""

    din: float
    power: Annotated[float, Meta(ge=0, le=1)]
    mismatch: Annotated[float, Meta(gt=0)]


class Verification(msgspec.Struct, frozen=True):
    """names: the phrases and words that have templates. limits: from quiet to loud."""

    recipe: Recipe
    names: list[str]
    limits: Annotated[list[Limit], Meta(min_length=1)]


class Header(msgspec.Struct, frozen=True, kw_only=True):
    """names: the phones, words or phrases that are modelled. With states, the first is silence.

    dictionary: each word's pronunciations. ngrams: its bigram, order by order. phrases: what a model of whole
    utterances chooses among. centred: see Leveller. tolerance: see Rejection. bound: for intervals, in 16-bit steps.
    silence_boost: added to the log likelihood of silence.
    verification: how a model of commands rejects other speech, from format 2 on.
    """

    version: int = FORMAT_VERSION
    kind: str
    variant: str = ""
    recipe: Recipe
    centred: bool = False
    names: Annotated[list[str], Meta(max_length=MAX_NAMES)] = []
    dictionary: dict[str, list[Annotated[tuple[int, ...], Meta(min_length=1, max_length=100)]]] = {}
    ngrams: list[list[tuple[tuple[str, ...], Entry]]] = []
    phrases: Annotated[list[str], Meta(max_length=MAX_NAMES)] = []
    tolerance: float | None = None
    bound: Annotated[float, Meta(ge=0, le=32768)] = 0.0
    silence_boost: Annotated[float, Meta(ge=0, le=100)] = 0.0
    verification: Verification | None = None


class Trained(NamedTuple):
    header: Header
    arrays: Arrays


def write_model(path: Path, model: Trained, outputs: Outputs | None = None) -> None:
    """Only its owner can read the file: it describes a voice."""
    arrays = {name: np.ascontiguousarray(array) for name, array in model.arrays.items()}
    data = save(arrays, {"streamasr": msgspec.json.encode(model.header).decode()})
    (outputs or Outputs(overwrite=True)).write(path, data, private=True)


def read_model(path: Path) -> Trained:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over the limit of {MAX_BYTES >> 20} MB")
        with safe_open(path, "numpy") as file:
            text, names = (file.metadata() or {}).get("streamasr", ""), file.keys()
            if (version := msgspec.json.decode(text, type=Version).version) not in range(1, FORMAT_VERSION + 1):
                raise StreamasrError(f"{path} is in format {version}, which needs a newer streamasr")
            header, arrays = msgspec.json.decode(text, type=Header), {name: file.get_tensor(name) for name in names}
        if header.variant not in (KINDS[header.kind] or [""]):
            raise ValueError(f"it is of an unknown variant, '{header.variant}'")
        if not all(array.dtype in (np.float32, np.int32) and (abs(array) < 1e9).all() for array in arrays.values()):
            raise ValueError("it holds numbers out of range")
    except (OSError, SafetensorError, ValueError, TypeError, KeyError) as error:
        raise StreamasrError(f"{path} is not a model from `streamasr train`: {error}") from error
    return Trained(header, arrays)
