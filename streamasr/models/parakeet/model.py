"""Finds a ParakeetForCTC checkpoint, and loads it as an acoustic model."""

from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
from safetensors import SafetensorError

from streamasr.errors import StreamasrError
from streamasr.features.frames import HOP
from streamasr.language.vocabulary import LanguageSettings, Pieces
from streamasr.models.model import Head, Rejection, Timing
from streamasr.models.parakeet.cache import CONTEXT, SECTIONS, Cache
from streamasr.models.parakeet.encoder import Encoder
from streamasr.models.parakeet.network import Network, read_network
from streamasr.models.parakeet.shape import MAX_FRAMES, Config
from streamasr.models.parakeet.streaming import StreamingConformer
from streamasr.models.parakeet.subsampler import STRIDE
from streamasr.nn.checkpoint import Checkpoint
from streamasr.nn.scheduler import RunPass, run_alone
from streamasr.nn.weights import load_weights, save_weights
from streamasr.paths import user_path
from streamasr.search.graph import ctc_graph
from streamasr.search.pruning import Pruning
from streamasr.store import converted, downloaded, stamp
from streamasr.units import samples

DEFAULT = "nvidia/parakeet-ctc-0.6b", "ad09ba1cc62743fbc9814de5d2016fca9096485a"
FILES = "config.json", "tokenizer.json", "model.safetensors"
LAYOUT = 4
"""Raise this whenever the converted layers change, so that cached ones are built again."""
T = TypeVar("T")


class Description(msgspec.Struct):
    config: Config
    spellings: list[str]


class TokenizerModel(msgspec.Struct):
    """Byte-pair models map pieces to ids; unigram models list them in order, with scores."""

    vocab: dict[str, int] | list[tuple[str, float]]


class Tokenizer(msgspec.Struct):
    model: TokenizerModel


def read_json(path: Path, kind: type[T], name: str) -> T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except msgspec.DecodeError as error:
        raise StreamasrError(f"model '{name}' is not a ParakeetForCTC model: in {path.name}: {error}") from error


def convert(source: Path, name: str, target: Path) -> None:
    config = read_json(source / "config.json", Config, name)
    vocab = read_json(source / "tokenizer.json", Tokenizer, name).model.vocab
    pieces = sorted(vocab, key=vocab.__getitem__) if isinstance(vocab, dict) else [piece for piece, _ in vocab]
    spellings = ["" if piece.startswith("<") else piece.replace("▁", " ").lower() for piece in pieces]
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
    repository, revision = DEFAULT if name in ("parakeet", DEFAULT[0]) else (name, None)

    def fetch(target: Path) -> None:
        with downloaded(repository, revision, FILES[:1]) as folder:  # A wrong model is refused before its weights come.
            read_json(folder / "config.json", Config, name)
        with downloaded(repository, revision, FILES) as folder:
            convert(folder, name, target)

    return converted(repository, (LAYOUT, revision), fetch)


class Parakeet:
    """A CTC label marks only an instant of its sound, hence the lead and the tail."""

    timing = Timing(
        frame=STRIDE * HOP,
        window=(MAX_FRAMES - CONTEXT - 8) * STRIDE * HOP,
        live_window=samples(6000),
        partial_interval=samples(400),
        read_on=samples(1500),
        revises=True,
        word_lead=samples(40),
        word_tail=samples(200),
    )

    def __init__(self, name: str, threads: int) -> None:
        folder = prepare(name)
        description = msgspec.json.decode((folder / "model.json").read_bytes(), type=Description)
        self.conformer = Encoder(load_weights(folder, Network), threads)
        self.spellings = description.spellings
        self.blank = description.config.pad_token_id
        self.head = Head(self._vocabulary, Pruning(beam=14.0, max_active=64, lattice_beam=8.0), Rejection(10.0, 0.7))

    def _vocabulary(self, settings: LanguageSettings) -> Pieces:
        return Pieces(ctc_graph(self.spellings, self.blank), self.spellings, settings)

    def encoder(self, live: bool = False, run_pass: RunPass = run_alone) -> StreamingConformer:
        return StreamingConformer(self.conformer, self.blank, run_pass)
