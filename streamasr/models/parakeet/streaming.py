"""Streams a conformer that was trained on whole utterances.

A frame is only right once it has been encoded with about two seconds of what follows it. Final passes do
that: each encodes every unsettled frame, and settles all but the last two seconds. In between, partial passes
encode the new frames and a few old ones on the cache of the rest, and now and then a refresh goes further back.
"""

from typing import NamedTuple

import numpy as np

from streamasr.features.frames import HOP
from streamasr.features.logmel import LogMel
from streamasr.features.normalise import MelNormaliser
from streamasr.models.model import Frames
from streamasr.models.parakeet.cache import CONTEXT, SECTIONS, Cache
from streamasr.models.parakeet.encoder import Encoder
from streamasr.models.parakeet.shape import MAX_FRAMES
from streamasr.models.parakeet.subsampler import STRIDE
from streamasr.nn.scheduler import RunPass
from streamasr.units import Floats

RIGHT_CONTEXT = 24
FRAME = STRIDE * HOP
WINDOW = (MAX_FRAMES - CONTEXT - 8) * FRAME
STATISTICS_FRAMES = 375
"""Features are normalised by at most so many settled frames, and the unsettled ones."""


class Depths(NamedTuple):
    """How many old frames each section of layers encodes again in a partial pass: as `usual`, and in a `refresh`,
    which comes after `interval` new frames. What follows a frame matters less in the lower layers.

    padding: frames of the mean after the audio, into which the model finishes the word in progress.
    """

    usual: tuple[int, ...]
    refresh: tuple[int, ...]
    interval: int
    padding: int


class StreamingConformer:
    """Frames are counted from the oldest whose features are still kept."""

    def __init__(self, encoder: Encoder, depths: Depths, run_pass: RunPass) -> None:
        self._encoder, self._depths, self._run_pass = encoder, depths, run_pass
        self.cache = Cache(encoder.shape)
        self._normaliser = MelNormaliser(encoder.shape.num_mel_bins)
        self._begin()

    def _begin(self) -> None:
        self._log_mel = LogMel(self._encoder.shape.num_mel_bins)
        self._mel = self._log_mel.push(np.zeros(0, np.float32))
        self._audio: list[Floats] = []
        self._settled = self._final_end = self._dropped = 0
        self._rescored([])

    def _rescored(self, unsettled: list[Floats]) -> None:
        self._rows = unsettled
        self._refreshed = len(unsettled)

    def begin_segment(self, language: str) -> None:
        pass

    def push(self, audio: Floats) -> None:
        self._audio.append(audio)

    def partial_pass(self, quick: bool) -> Frames:
        mel = self._heard()
        frames = len(mel) // STRIDE - self._settled
        refresh = not quick and frames - self._refreshed >= self._depths.interval
        firsts = [
            max(0, len(self._rows) - depth) for depth in (self._depths.refresh if refresh else self._depths.usual)
        ]
        self._refreshed = frames if refresh or not firsts[0] else self._refreshed
        padding = max(0, self._depths.padding * STRIDE - len(mel) % STRIDE)
        self._rows[firsts[-1] :] = self._encode(mel, firsts, padding)
        self._mend(firsts[-1])
        values = np.array(self._rows)
        del self._rows[frames:]
        return Frames(values, 0)

    def final_pass(self, end: int) -> Frames:
        old = max(0, self._settled - STATISTICS_FRAMES)
        self._mel = self._heard()[old * STRIDE :]
        self._settled -= old
        self._dropped += old
        mel = self._mel[: end // HOP - self._dropped * STRIDE]
        values = self._encode(mel, [0] * SECTIONS, 0)
        settled = self._seam(values)
        self.cache.settle(settled, len(values) - settled)
        self._settled += settled
        self._final_end = len(mel) // STRIDE
        self._rescored(list(values[settled:].copy()))
        return Frames(values, settled, self.cache.lower[CONTEXT : CONTEXT + len(values)])

    def end_segment(self, keep: bool) -> None:
        if keep:
            self.cache.end_segment(self._final_end - self._settled)
            self._normaliser.update(self._mel[: self._final_end * STRIDE])
        else:
            self.cache.clear()
        self._begin()

    def _heard(self) -> Floats:
        if self._audio:
            self._mel = np.concatenate([self._mel, self._log_mel.push(np.concatenate(self._audio))])
            self._audio = []
        return self._mel

    def _encode(self, mel: Floats, firsts: list[int], padding: int) -> Floats:
        """Encode `mel`, the segment, from these of its unsettled frames on."""
        start = self._settled + firsts[0]
        skip = min(start, 1)
        features = self._normaliser.apply(mel[(start - skip) * STRIDE :], mel)
        padded = np.pad(features, [(0, padding), (0, 0)])
        return self._finished(self._encoder.encode(padded, skip, self.cache, firsts, self._run_pass))

    def _finished(self, values: Floats) -> Floats:
        """Return frames as the head's decoder reads them."""
        return values

    def _seam(self, values: Floats) -> int:
        """Return how many of a final pass's frames to settle."""
        return max(0, len(values) - RIGHT_CONTEXT)

    def _mend(self, seam: int) -> None:
        """A partial pass has replaced the rows from `seam` on."""
