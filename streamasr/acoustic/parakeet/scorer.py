"""Streams a conformer that was trained on whole utterances.

A frame is only right once it has been encoded with about two seconds of what follows it. Closing passes do
that: each encodes every unsettled frame, and settles all but the last two seconds. In between, peeks encode
the new frames and a few old ones on the cache of the rest, and now and then a refresh goes further back.
"""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from streamasr.acoustic.model import Scores
from streamasr.acoustic.parakeet.encoder import Cache, Encoder
from streamasr.features.logmel import HOP, LogMel
from streamasr.features.normalise import RunningNormaliser
from streamasr.units import Floats

STRIDE = 8
"""Mel frames in a frame."""
RIGHT_CONTEXT = 24
SEAM_RANGE = 5
SURE = np.log(0.95)
PEEK_DEPTHS = (6, 6, 6, 24)
"""How many old frames successive peeks encode again."""
PADDING = 2
"""Frames of the mean after a peek's audio. The model finishes the word in progress into them."""


class ParakeetScorer:
    def __init__(self, encoder: Encoder, blank: int) -> None:
        self._encoder, self._blank = encoder, blank
        self._cache = Cache(encoder.shape)
        self._normaliser = RunningNormaliser(encoder.shape.num_mel_bins)
        self._begin()

    def _begin(self) -> None:
        self._log_mel = LogMel(self._encoder.shape.num_mel_bins)
        self._mel = self._log_mel.push(np.zeros(0, np.float32))
        self._audio: list[Floats] = []
        self._settled = 0
        self._rescored([])

    def _rescored(self, unsettled: list[Floats]) -> None:
        self._rows = unsettled
        self._depths = cycle(PEEK_DEPTHS)

    def push(self, audio: Floats) -> None:
        self._audio.append(audio)

    def peek(self, hurry: bool) -> Scores:
        mel = self._heard()
        first = self._seam(self._rows, min(PEEK_DEPTHS) if hurry else next(self._depths))
        padding = PADDING * STRIDE - len(mel) % STRIDE
        self._rows[first:] = self._encode(mel, first, padding)
        values = np.array(self._rows)
        del self._rows[len(mel) // STRIDE - self._settled :]
        return Scores(values, 0)

    def close(self, end: int) -> Scores:
        values = self._encode(self._heard()[: end // HOP], 0, 0)
        settled = self._seam(list(values), RIGHT_CONTEXT)
        self._cache.close(settled)
        self._settled += settled
        self._rescored(list(values[settled:]))
        return Scores(values, settled)

    def finish(self, frames: int) -> None:
        if frames:
            self._cache.end_utterance(frames - self._settled)
            self._normaliser.remember(self._heard()[: frames * STRIDE])
        else:
            self._cache.clear()
        self._begin()

    def _heard(self) -> Floats:
        if self._audio:
            self._mel = np.concatenate([self._mel, self._log_mel.push(np.concatenate(self._audio))])
            self._audio = []
        return self._mel

    def _encode(self, mel: Floats, first: int, padding: int) -> Floats:
        """Encode `mel`, the utterance, from its unsettled frame `first` on."""
        start = self._settled + first
        skip = min(start, 1)
        features = self._normaliser.apply(mel[(start - skip) * STRIDE :], mel)
        return self._encoder.encode(np.pad(features, [(0, padding), (0, 0)]), skip, self._cache, first)

    def _seam(self, rows: Sequence[Floats], depth: int) -> int:
        """Return where the next pass should start, to cover at least the last `depth` rows again.

        A label may move by a frame between passes, and be doubled or lost if it crosses the seam.
        So the seam goes between the two frames that are most surely blank.
        """
        latest = len(rows) - depth
        if latest <= SEAM_RANGE:
            return 0
        seams = range(latest, latest - SEAM_RANGE, -1)
        return max(seams, key=lambda seam: min(SURE, rows[seam - 1][self._blank] + rows[seam][self._blank]))
