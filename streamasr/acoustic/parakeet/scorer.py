"""Streams a conformer that was trained on whole utterances.

A frame is only right once it has been encoded with about two seconds of what follows it. Closing passes do
that: each encodes every unsettled frame, and settles all but the last two seconds. In between, peeks encode
the new frames and a few old ones on the cache of the rest, and now and then a refresh goes further back.
"""

import numpy as np

from streamasr.acoustic.model import Scores
from streamasr.acoustic.parakeet.encoder import SECTIONS, Cache, Encoder
from streamasr.acoustic.parakeet.subsampler import STRIDE
from streamasr.features.frames import HOP
from streamasr.features.logmel import LogMel
from streamasr.features.normalise import RunningNormaliser
from streamasr.units import Floats

RIGHT_CONTEXT = 24
SEAM_RANGE = 5
SURE = np.log(0.95)
PEEK_DEPTHS, REFRESH_DEPTHS = (2, 2, 6), (8, RIGHT_CONTEXT, RIGHT_CONTEXT)
"""How many old frames each section of layers encodes again. What follows a frame matters less in the lower ones."""
REFRESH_INTERVAL = 11
"""New frames between refreshes."""
ECHO_RANGE = 4
PADDING = 3
"""Frames of the mean after a peek's audio. The model finishes the word in progress into them."""


class ParakeetScorer:
    def __init__(self, encoder: Encoder, blank: int) -> None:
        self._encoder, self._blank = encoder, blank
        self._cache = Cache(encoder.shape)
        self._normaliser = RunningNormaliser(encoder.shape.num_mel_bins)
        self.begin(0)

    def begin(self, start: int) -> None:
        self._log_mel = LogMel(self._encoder.shape.num_mel_bins)
        self._mel = self._log_mel.push(np.zeros(0, np.float32))
        self._audio: list[Floats] = []
        self._settled = 0
        self._rescored([])

    def _rescored(self, unsettled: list[Floats]) -> None:
        self._rows = unsettled
        self._refreshed = len(unsettled)

    def push(self, audio: Floats) -> None:
        self._audio.append(audio)

    def peek(self, hurry: bool) -> Scores:
        mel = self._heard()
        frames = len(mel) // STRIDE - self._settled
        refresh = not hurry and frames - self._refreshed >= REFRESH_INTERVAL
        firsts = [max(0, len(self._rows) - depth) for depth in (REFRESH_DEPTHS if refresh else PEEK_DEPTHS)]
        self._refreshed = frames if refresh or not firsts[0] else self._refreshed
        padding = PADDING * STRIDE - len(mel) % STRIDE
        self._rows[firsts[-1] :] = self._encode(mel, firsts, padding)
        self._drop_echo(firsts[-1])
        values = np.array(self._rows)
        del self._rows[frames:]
        return Scores(values, 0)

    def _drop_echo(self, seam: int) -> None:
        """Blank a label just after the seam that repeats the one just before: it is the same one, moved."""
        start = max(0, seam - ECHO_RANGE)
        units = np.argmax(self._rows[start : seam + ECHO_RANGE], axis=1).tolist()
        before = [unit for unit in units[: seam - start] if unit != self._blank]
        for frame, unit in enumerate(units[seam - start :], seam):
            if [unit] == before[-1:]:
                self._rows[frame][[unit, self._blank]] = self._rows[frame][[self._blank, unit]]
            elif unit != self._blank:
                break

    def close(self, end: int) -> Scores:
        values = self._encode(self._heard()[: end // HOP], [0] * SECTIONS, 0)
        settled = self._seam(values[:, self._blank])
        self._cache.close(settled, len(values) - settled)
        self._settled += settled
        self._rescored(list(values[settled:]))
        return Scores(values, settled)

    def finish(self, frames: int, cut: bool) -> None:
        if frames:
            (self._cache.close if cut else self._cache.end_utterance)(frames - self._settled)
            self._normaliser.remember(self._heard()[: frames * STRIDE])
        else:
            self._cache.clear()

    def _heard(self) -> Floats:
        if self._audio:
            self._mel = np.concatenate([self._mel, self._log_mel.push(np.concatenate(self._audio))])
            self._audio = []
        return self._mel

    def _encode(self, mel: Floats, firsts: list[int], padding: int) -> Floats:
        """Encode `mel`, the utterance, from these of its unsettled frames on."""
        start = self._settled + firsts[0]
        skip = min(start, 1)
        features = self._normaliser.apply(mel[(start - skip) * STRIDE :], mel)
        return self._encoder.encode(np.pad(features, [(0, padding), (0, 0)]), skip, self._cache, firsts)

    def _seam(self, blanks: Floats) -> int:
        """Return how many frames to settle. A label may move by a frame between passes, and be doubled or
        lost if it crosses the seam, so the seam goes between two frames that are surely blank."""
        latest = blanks.size - RIGHT_CONTEXT
        if latest <= SEAM_RANGE:
            return 0
        return max(range(latest, latest - SEAM_RANGE, -1), key=lambda at: min(SURE, blanks[at - 1] + blanks[at]))
