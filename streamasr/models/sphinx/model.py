"""Finds a Sphinx model's files, and loads them as an acoustic model."""

from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from streamasr.errors import StreamasrError
from streamasr.features.cepstra import Cepstra
from streamasr.features.normalise import CepstralNormaliser
from streamasr.language.lexicon.dictionary import read_dictionary
from streamasr.language.lexicon.phones import Hmm, Phones
from streamasr.language.lexicon.pronounced import Lexicon, Pronounced
from streamasr.language.ngram.model import Ngrams, read_ngrams
from streamasr.language.vocabulary import LanguageSettings
from streamasr.models.framewise import PRUNING, REJECTION, TIMING, FramewiseModel, Stages, Unnormalised
from streamasr.models.mixtures import Mixtures
from streamasr.models.model import Head
from streamasr.models.sphinx.adaptation import ORDERS, SpeakerTransform
from streamasr.models.sphinx.definition import Definition, read_definition
from streamasr.models.sphinx.front import REACH, read_front
from streamasr.models.sphinx.parameters import read_dump, read_gaussians, read_shares
from streamasr.store import stamp
from streamasr.units import Floats, samples

TIED_SCALE, OTHER_SCALE = 1 / 6, 1 / 9.5
"""Neighbouring frames say much the same. Scaled so, their scores weigh rightly against an n-gram model's.
Mixtures tied by phone tell sounds apart less sharply than the other kinds."""
WORD_COST, UNTRAINED_VARIANCE = 1.5, 1e6
DICTIONARIES, NGRAMS = ("*.dict", "*.dic"), ("*.lm.bin", "*.lm", "*.lm.gz", "*.arpa", "*.arpa.gz")


def bundled_folder() -> Path:
    if not (package := find_spec("pocketsphinx")) or not package.origin:
        raise StreamasrError("--model sphinx needs the files of PocketSphinx: pip install 'streamasr[sphinx]'")
    return Path(package.origin).parent / "model/en-us"


def largest(folder: Path, *patterns: str) -> Path | None:
    """Look in the folder and those within it, and then beside it."""
    found = [path for pattern in patterns for path in (*folder.glob(pattern), *folder.glob(f"*/{pattern}"))]
    found = found or [path for pattern in patterns for path in folder.parent.glob(pattern)]
    return max(sorted(found), key=stamp, default=None)


def read_mixtures(folder: Path, definition: Definition) -> tuple[Mixtures, np.ndarray]:
    """Return the mixtures, and each senone's unit among them. Senones have a codebook each, one for their phone,
    or one for all."""
    (means, widths), (variances, _) = read_gaussians(folder / "means"), read_gaussians(folder / "variances")
    senones = int(definition.senones.max()) + 1
    if (folder / "sendump").exists():
        weights = read_dump(folder / "sendump", len(widths), means.shape[1], senones)
    else:
        weights = read_shares(folder / "mixture_weights")
    books = np.arange(senones) * (len(means) > 1)
    if 1 < len(means) < senones:
        books[definition.senones] = np.append(range(len(definition.names)), definition.contexts[:, 1])[:, None]
    # A Gaussian that training left with no variance would outscore everything on digital silence.
    variances = np.where(variances > 0, variances, UNTRAINED_VARIANCE)
    order = np.argsort(books, kind="stable")
    return Mixtures.of(means, variances, weights[order], widths, books[order]), np.argsort(order)


def phone_models(definition: Definition, units: np.ndarray, transitions: Floats, scale: float) -> Phones:
    states = definition.senones.shape[1]
    if transitions.shape[1:] != (states, states + 1) or definition.matrices.max() >= len(transitions):
        raise ValueError("its transition matrices do not match its mdef")
    with np.errstate(divide="ignore"):
        matrices = [tuple(map(tuple, matrix)) for matrix in (np.log(np.triu(transitions)) * scale).tolist()]

    @cache
    def hmm(place: int, phone: int, left: int, right: int) -> Hmm:
        row = definition.row(place, phone, left, right)
        return Hmm(tuple(units[definition.senones[row]].tolist()), matrices[definition.matrices[row]])

    silence = definition.names.index("SIL")
    return Phones(definition.names, silence, [phone for phone in definition.fillers if phone != silence], hmm)


class Sphinx(FramewiseModel):
    """`folder` holds the acoustic model, or has it in a folder of its own."""

    timing = TIMING._replace(read_on=samples(1500))

    def __init__(self, folder: Path) -> None:
        self._folder, acoustic = (
            folder,
            min([*folder.glob("mdef"), *folder.glob("*/mdef")], key=lambda path: len(path.parts)).parent,
        )
        self._front, definition = read_front(acoustic), read_definition(acoustic / "mdef")
        try:
            self._mixtures, units = read_mixtures(acoustic, definition)
            self._tied = 1 < len(self._mixtures.means) < units.size
            self._scale = TIED_SCALE if self._tied else OTHER_SCALE
            self._phones = phone_models(definition, units, read_shares(acoustic / "transition_matrices"), self._scale)
            if self._front.vectors(np.zeros((1, self._front.recipe.count), "f")).size < self._mixtures.streams[-1]:
                raise ValueError("its Gaussians have more features than feat.params makes")
        except (ValueError, IndexError) as error:
            raise StreamasrError(f"{acoustic} is not a valid Sphinx model: {error}") from error
        self._version = [stamp(acoustic / name) for name in ("mdef", "means", "transition_matrices")]
        self.head = Head(self.vocabulary, PRUNING, REJECTION)

    def score(self, cepstra: Floats) -> Floats:
        scores = self._mixtures.score(self._front.vectors(cepstra))
        scores *= self._scale
        return scores

    def stages(self) -> Stages:
        """Only codebooks tied by phone are few enough to search twice, and tell which sound a frame is."""
        recipe, centred, scaled, _, plain = self._front
        normaliser = CepstralNormaliser(recipe.count, scaled) if centred else Unnormalised()
        stages = Stages(Cepstra(recipe), normaliser, self.score, REACH, costly=True)
        if self._tied and plain and self._mixtures.streams[-1] == ORDERS * recipe.count:
            return stages._replace(adaptation=SpeakerTransform.identity(self._mixtures, recipe.count))
        return stages

    def vocabulary(self, settings: LanguageSettings) -> Pronounced:
        words, lm = largest(self._folder, *DICTIONARIES), largest(self._folder, *NGRAMS)
        if not (words or settings.dictionary):
            raise StreamasrError(
                f"there is no dictionary (.dict or .dic) in or beside {self._folder}: set 'dictionary'"
            )

        def ngrams() -> Ngrams:
            if not lm:
                raise StreamasrError(f"there is no n-gram model in or beside {self._folder}: set 'lm' or 'grammar'")
            return read_ngrams(lm)

        dictionary = partial(read_dictionary, words, self._phones.names, lenient=True) if words else dict
        version = self._version, [path and (path.name, stamp(path)) for path in (words, lm)]
        return Pronounced(Lexicon(self._phones, dictionary, ngrams, WORD_COST, str(self._folder), version), settings)
