"""The seam between acoustic models and searches: a streaming encoder gives frames, and a head supplies the decoder."""

from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple, Protocol

from streamasr.language.names import Scorer
from streamasr.language.vocabulary import LanguageSettings, Vocabulary
from streamasr.nn.scheduler import RunPass, run_alone
from streamasr.search.pruning import Pruning
from streamasr.search.space import Decoder, Earlier, NewDecoder, Space
from streamasr.search.viterbi import Viterbi
from streamasr.speakers.voices import Projection
from streamasr.units import Floats, Ints


class Frames(NamedTuple):
    """values: (frames, size) for all frames not settled before. The first `settled` will not change again.

    Only the model's own decoder knows what they hold: scores of units, features, or samples.
    lower: from a final pass, and until the next pass, what the head's `projection` takes for each of them.
    """

    values: Floats
    settled: int
    lower: Floats | None = None


class StreamingEncoder(Protocol):
    """Encodes one stream's segments of audio, one after another. A segment may be of any length.

    What final passes return depends on the audio and on earlier final passes, and never on partial ones.
    """

    def begin_segment(self, language: str) -> None:
        """language: the one that is expected, for a model that knows several."""

    def push(self, audio: Floats) -> None:
        """Add audio to the segment."""

    def partial_pass(self, quick: bool) -> Frames:
        """Encode the audio so far cheaply, and more so if `quick`."""

    def final_pass(self, end: int) -> Frames:
        """Encode the segment's first `end` samples as well as possible. At most `window` may be unsettled."""

    def end_segment(self, keep: bool) -> None:
        """keep: what the last final pass covered was speech, and may serve the next segment as context."""


class Timing(NamedTuple):
    """How an encoder wants to be run, in samples.

    window, live_window: how much unsettled audio calls for a final pass, in a file and live.
    read_on: how far beyond an endpoint it is worth waiting for more speech, as context.
    joins: so does a live segment, after a sentence, and the marks between its utterances are heard again.
    revises: final passes encode again what partial passes did. If not, partials cost nothing extra.
    word_lead, word_tail: how far a word reaches beyond the frames of its first and last label.
    guessed: in mid-speech, a word that ends less than this before the audio does is a guess, and is not shown.
    """

    frame: int
    window: int
    live_window: int
    partial_interval: int
    read_on: int
    revises: bool
    word_lead: int
    word_tail: int
    guessed: int = 0
    joins: bool = False


class Rejection(NamedTuple):
    """How far a grammar's sentence may score below the best free one, in natural log units.

    If the free search has words, each difference is judged on its own, and `margin` sets the scale. If it has only
    sounds, the sentence is given `margin`, and `margin_per_letter` for each letter.
    Any sentence is rejected beyond a lattice's `max_mismatch`, and a word or two where the speech detector has
    less than `least_certainty`, unless a final has more than `sure_confidence` in each.
    """

    margin: float
    margin_per_letter: float | None = None
    max_mismatch: float = inf
    least_certainty: float = 0.6
    sure_confidence: float = 1.0


class Multilingual(Protocol):
    """What a model adds that writes several languages, each with its marks and capitals."""

    languages: Sequence[str]

    def identify(self, words: Sequence[str], current: str) -> str:
        """Return the language that these words change the `current` one to, or else that."""

    def anchored(self, audio: Floats, language: str) -> Floats:
        """Return the frames of at most a window of audio, as heard after a sentence of that language."""

    def banned(self, scripts: frozenset[str] | None, figures: bool) -> Ints:
        """Return the labels that are not to be written: those outside the `scripts`, if given, and without `figures`,
        digits and their symbols."""


class Head(NamedTuple):
    """How words are found in an encoder's frames.

    following: makes the decoder for frames that go straight on from an earlier decoder's, if its words matter.
    projection: tells speakers apart, if one was fitted to this model.
    finished: likewise, gives the probability that the frames up to a pause end a sentence.
    scorer: weighs a given text, where the model can.
    """

    vocabulary: Callable[[LanguageSettings], Vocabulary]
    pruning: Pruning
    rejection: Rejection
    decoder: NewDecoder = Viterbi
    multilingual: Multilingual | None = None
    following: Callable[[Space, Pruning, Earlier], Decoder] | None = None
    projection: Projection | None = None
    finished: Callable[[Floats], float] | None = None
    scorer: Scorer | None = None


class AcousticModel(Protocol):
    """Shared by all streams."""

    timing: Timing
    head: Head

    def encoder(self, live: bool = False, run_pass: RunPass = run_alone) -> StreamingEncoder: ...
