"""Streams a conformer that was trained on whole utterances.

A frame is only right once it has been encoded with about two seconds of what follows it. Final passes do
that: each encodes every unsettled frame, and settles all but the last two seconds. In between, partial passes
encode the new frames and a few old ones on the cache of the rest, and now and then a refresh goes further back.
"""

from itertools import groupby

import numpy as np

from streamasr.features.frames import HOP
from streamasr.features.logmel import LogMel
from streamasr.features.normalise import RunningNormaliser
from streamasr.models.model import Frames
from streamasr.models.parakeet.cache import SECTIONS, Cache
from streamasr.models.parakeet.encoder import Encoder
from streamasr.models.parakeet.subsampler import STRIDE
from streamasr.nn.scheduler import RunPass
from streamasr.units import Floats

RIGHT_CONTEXT = 24
SEAM_RANGE = 5
SURE = np.log(0.95)
PARTIAL_DEPTHS, REFRESH_DEPTHS = (2, 2, 6), (8, RIGHT_CONTEXT, RIGHT_CONTEXT)
"""How many old frames each section of layers encodes again. What follows a frame matters less in the lower ones."""
REFRESH_INTERVAL = 19
"""New frames between refreshes."""
STATISTICS_FRAMES = 375
"""Features are normalised by at most so many settled frames, and the unsettled ones."""
ECHO_RANGE = 4
PADDING = 3
"""Frames of the mean after a partial pass's audio. The model finishes the word in progress into them."""


class StreamingConformer:
    """Frames are counted from the oldest whose features are still kept."""

    def __init__(self, encoder: Encoder, blank: int, run_pass: RunPass) -> None:
        self._encoder, self._blank, self._run_pass = encoder, blank, run_pass
        self._cache = Cache(encoder.shape)
        self._normaliser = RunningNormaliser(encoder.shape.num_mel_bins)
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

    def push(self, audio: Floats) -> None:
        self._audio.append(audio)

    def partial_pass(self, quick: bool) -> Frames:
        mel = self._heard()
        frames = len(mel) // STRIDE - self._settled
        refresh = not quick and frames - self._refreshed >= REFRESH_INTERVAL
        firsts = [max(0, len(self._rows) - depth) for depth in (REFRESH_DEPTHS if refresh else PARTIAL_DEPTHS)]
        self._refreshed = frames if refresh or not firsts[0] else self._refreshed
        padding = PADDING * STRIDE - len(mel) % STRIDE
        self._rows[firsts[-1] :] = self._encode(mel, firsts, padding)
        self._drop_echo(firsts[-1])
        values = np.array(self._rows)
        del self._rows[frames:]
        return Frames(values, 0)

    def _drop_echo(self, seam: int) -> None:
        """Blank the labels just after the seam that repeat those just before: they are the same ones, moved."""
        before = self._labels(range(max(0, seam - ECHO_RANGE), seam))
        after = self._labels(range(seam, min(len(self._rows), seam + ECHO_RANGE)))
        for count in range(min(len(before), len(after)), 0, -1):
            if [unit for unit, _ in before[-count:]] == [unit for unit, _ in after[:count]]:
                for unit, frames in after[:count]:
                    for frame in frames:
                        self._rows[frame][[unit, self._blank]] = self._rows[frame][[self._blank, unit]]
                return

    def _labels(self, frames: range) -> list[tuple[int, list[int]]]:
        """Return the best labels in these frames, each with the frames that it lasts for."""
        runs = groupby(frames, lambda frame: int(self._rows[frame].argmax()))
        return [(unit, list(run)) for unit, run in runs if unit != self._blank]

    def final_pass(self, end: int) -> Frames:
        old = max(0, self._settled - STATISTICS_FRAMES)
        self._mel = self._heard()[old * STRIDE :]
        self._settled -= old
        self._dropped += old
        mel = self._mel[: end // HOP - self._dropped * STRIDE]
        values = self._encode(mel, [0] * SECTIONS, 0)
        settled = self._seam(values[:, self._blank])
        self._cache.settle(settled, len(values) - settled)
        self._settled += settled
        self._final_end = len(mel) // STRIDE
        self._rescored(list(values[settled:].copy()))
        return Frames(values, settled)

    def end_segment(self, keep: bool) -> None:
        if keep:
            self._cache.end_segment(self._final_end - self._settled)
            self._normaliser.update(self._mel[: self._final_end * STRIDE])
        else:
            self._cache.clear()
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
        return self._encoder.encode(np.pad(features, [(0, padding), (0, 0)]), skip, self._cache, firsts, self._run_pass)

    def _seam(self, blanks: Floats) -> int:
        """Return how many frames to settle. A label may move by a frame between passes, and be doubled or
        lost if it crosses the seam, so the seam goes between two frames that are surely blank."""
        latest = blanks.size - RIGHT_CONTEXT
        if latest <= SEAM_RANGE:
            return 0
        return max(range(latest, latest - SEAM_RANGE, -1), key=lambda at: min(SURE, blanks[at - 1] + blanks[at]))
