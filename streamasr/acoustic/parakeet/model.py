"""Finds a ParakeetForCTC checkpoint, and loads it as an acoustic model."""

from pathlib import Path
from typing import TypeVar

import msgspec
from safetensors import SafetensorError

from streamasr.acoustic.model import Traits
from streamasr.acoustic.parakeet.encoder import CONTEXT, Encoder
from streamasr.acoustic.parakeet.scorer import STRIDE, ParakeetScorer
from streamasr.acoustic.parakeet.shape import MAX_FRAMES, Config
from streamasr.errors import StreamasrError
from streamasr.features.frames import HOP
from streamasr.language.vocabulary import Pieces
from streamasr.search.graph import ctc_graph
from streamasr.search.pruning import Pruning
from streamasr.settings import Settings
from streamasr.store import converted, download, stamp
from streamasr.units import samples

DEFAULT = "nvidia/parakeet-ctc-0.6b", "ad09ba1cc62743fbc9814de5d2016fca9096485a"
FILES = "config.json", "tokenizer.json", "model.safetensors"
GRAPH_VERSION = 2
"""Raise this whenever the graph changes, so that cached ones are built again."""
T = TypeVar("T")


class Description(msgspec.Struct):
    config: Config
    spellings: list[str]


class Vocabulary(msgspec.Struct):
    """Byte-pair models map pieces to ids; unigram models list them in order, with scores."""

    vocab: dict[str, int] | list[tuple[str, float]]


class Tokenizer(msgspec.Struct):
    model: Vocabulary


def read_json(path: Path, kind: type[T], name: str) -> T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except msgspec.DecodeError as error:
        raise StreamasrError(f"model '{name}' is not a ParakeetForCTC model: in {path.name}: {error}") from error


def convert(source: Path, name: str, target: Path) -> None:
    from streamasr.acoustic.parakeet.graph import build_graphs  # onnx is slow to import, and needed only here.

    config = read_json(source / "config.json", Config, name)
    vocab = read_json(source / "tokenizer.json", Tokenizer, name).model.vocab
    pieces = sorted(vocab, key=vocab.__getitem__) if isinstance(vocab, dict) else [piece for piece, _ in vocab]
    spellings = ["" if piece.startswith("<") else piece.replace("▁", " ").lower() for piece in pieces]
    spellings = (spellings + [""] * config.vocab_size)[: config.vocab_size]
    (target / "model.json").write_bytes(msgspec.json.encode(Description(config, spellings)))
    try:
        build_graphs(source / "model.safetensors", config, target)
    except (SafetensorError, ValueError) as error:
        raise StreamasrError(f"model '{name}' has a damaged model.safetensors: {error}") from error


def prepare(name: str) -> Path:
    """Return the folder of the converted model, downloading and converting it if this is its first use."""
    source = Path(name).expanduser().resolve()
    if name != "parakeet" and source.is_dir():
        version = GRAPH_VERSION, [stamp(source / file) for file in FILES]
        return converted(str(source), version, lambda target: convert(source, name, target))
    repository, revision = DEFAULT if name in ("parakeet", DEFAULT[0]) else (name, None)

    def fetch(target: Path) -> None:
        read_json(download(repository, revision, FILES[:1]) / "config.json", Config, name)
        convert(download(repository, revision, FILES), name, target)

    return converted(repository, (GRAPH_VERSION, revision), fetch)


class Parakeet:
    """A CTC label marks only an instant of its sound, hence the lead and the trail."""

    traits = Traits(
        frame=STRIDE * HOP,
        window=(MAX_FRAMES - CONTEXT - 8) * STRIDE * HOP,
        peek_interval=samples(320),
        revises=True,
        lead=samples(40),
        trail=samples(200),
        pruning=Pruning(beam=14.0, max_active=64, lattice_beam=8.0),
        misfit=(10.0, 0.7),
    )

    def __init__(self, name: str, threads: int) -> None:
        folder = prepare(name)
        try:
            description = msgspec.json.decode((folder / "model.json").read_bytes(), type=Description)
            self.encoder = Encoder(folder, description.config.encoder_config, threads)
        except Exception as error:  # onnxruntime's errors share no base.
            raise StreamasrError(
                f"the converted model does not load; delete {folder} to rebuild it: {error}"
            ) from error
        self.spellings = description.spellings
        self.blank = description.config.pad_token_id

    def vocabulary(self, settings: Settings) -> Pieces:
        return Pieces(ctc_graph(self.spellings, self.blank), self.spellings, settings)

    def scorer(self) -> ParakeetScorer:
        return ParakeetScorer(self.encoder, self.blank)
