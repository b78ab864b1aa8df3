"""Finds a Parakeet checkpoint, and loads it as an acoustic model."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from safetensors import SafetensorError

from streamasr.errors import StreamasrError
from streamasr.models.model import AcousticModel
from streamasr.models.parakeet.cache import SECTIONS, Cache
from streamasr.models.parakeet.ctc import ParakeetCtc
from streamasr.models.parakeet.encoder import Encoder
from streamasr.models.parakeet.network import Network, read_network
from streamasr.models.parakeet.shape import Config
from streamasr.models.parakeet.subsampler import STRIDE
from streamasr.nn.checkpoint import Checkpoint
from streamasr.nn.weights import load_weights, save_weights
from streamasr.paths import user_path
from streamasr.store import converted, downloaded, stamp
lazy from streamasr.models.parakeet.tdt import ParakeetTdt  # Its kernels and its language model take time to load.

CTC = "nvidia/parakeet-ctc-0.6b", "ad09ba1cc62743fbc9814de5d2016fca9096485a"
DEFAULT = "nvidia/parakeet-tdt-0.6b-v3", "541d1f99c6b0c3cd0b11a95167540bb8edefd82b"
FILES = "config.json", "tokenizer.json", "model.safetensors"
LAYOUT = 5
"""Raise this whenever the converted layers change, so that cached ones are built again."""


class Description(msgspec.Struct):
    config: Config
    pieces: list[str]


class TokenizerModel(msgspec.Struct):
    """Byte-pair models map pieces to ids; unigram models list them in order, with scores."""

    vocab: dict[str, int] | list[tuple[str, float]]


class Tokenizer(msgspec.Struct):
    model: TokenizerModel


def read_json(path: Path, kind: Any, name: str) -> Any:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except msgspec.DecodeError as error:
        raise StreamasrError(
            f"model '{name}' is not a ParakeetForCTC or ParakeetForTDT model: in {path.name}: {error}"
        ) from error


def convert(source: Path, name: str, target: Path) -> None:
    config = read_json(source / "config.json", Config, name)
    vocab = read_json(source / "tokenizer.json", Tokenizer, name).model.vocab
    pieces = sorted(vocab, key=vocab.__getitem__) if isinstance(vocab, dict) else [piece for piece, _ in vocab]
    spellings = ["" if piece.startswith("<") else piece.replace("▁", " ") for piece in pieces]
    spellings = (spellings + [""] * config.vocab_size)[: config.vocab_size]
    (target / "model.json").write_bytes(msgspec.json.encode(Description(config, spellings)))
    try:
        network = read_network(Checkpoint(source / "model.safetensors"), config)
        trial = np.zeros((STRIDE, network.shape.num_mel_bins), np.float32)
        Encoder(network, 1).encode(trial, 0, Cache(network.shape), [0] * SECTIONS)
    except (SafetensorError, ValueError, IndexError, AssertionError) as error:  # Kernels assert their shapes.
        cause = str(error) or "its layers do not have the sizes in config.json"
        raise StreamasrError(f"model '{name}' has a damaged model.safetensors: {cause}") from error
    save_weights(network, target)


def prepare(name: str) -> Path:
    """Return the folder of the converted model, downloading and converting it if this is its first use."""
    source = user_path(name).resolve()
    if name != "parakeet" and source.is_dir():
        version = LAYOUT, [stamp(source / file) for file in FILES]
        return converted(str(source), version, lambda target: convert(source, name, target))
    repository, revision = DEFAULT if name == "parakeet" else (name, dict([DEFAULT, CTC]).get(name))

    def fetch(target: Path) -> None:
        with downloaded(repository, revision, FILES[:1]) as folder:  # A wrong model is refused before its weights come.
            read_json(folder / "config.json", Config, name)
        with downloaded(repository, revision, FILES) as folder:
            convert(folder, name, target)

    return converted(repository, (LAYOUT, revision), fetch)


def load_parakeet(name: str, threads: int) -> AcousticModel:
    folder = prepare(name)
    config, pieces = msgspec.structs.astuple(read_json(folder / "model.json", Description, name))
    network = load_weights(folder, Network)
    if network.transducer:
        return ParakeetTdt(Encoder(network, threads), pieces, network.transducer)
    return ParakeetCtc(Encoder(network, threads), pieces, config.pad_token_id)
