"""Mixes channels down to one."""

from collections.abc import Sequence

import numpy as np

from streamasr.units import Floats

MEMORY_SECONDS = 2.0
OPPOSED = -0.5
BESIDE_CENTRE = 0.1
"""The weight of the other channels, against the centre's 1."""
IDLE_CENTRE = 1e-3
"""A centre with less than this share of the loudest channel's energy is not in use."""


class Mixer:
    """Takes the mean. A balanced microphone wired to a stereo input has one channel upside down, and would cancel
    itself, so a channel that has lately been the opposite of the first is turned over.

    layout: FFmpeg's names for the channels, if they are known. Surround sound has its dialogue in the centre and
    music all round, so a centre that is in use outweighs the rest. The subwoofer's channel is left out.
    """

    def __init__(self, rate: int, layout: Sequence[str] = ()) -> None:
        self._centre = layout.index("FC") if "FC" in layout else None
        self._voiced = np.array([not name.startswith("LFE") for name in layout] or [True])
        self._memory, self._sums = MEMORY_SECONDS * rate, np.zeros((2, 1))

    def mono(self, block: np.ndarray) -> Floats:
        """block: (frames, channels)."""
        if block.shape[1] == 1:
            return block[:, 0]
        sums = np.nan_to_num(
            [np.einsum("fc,f->c", block, block[:, 0]), np.einsum("fc,fc->c", block, block)], posinf=0, neginf=0
        )
        agreement, energy = self._sums = sums + self._sums * np.exp(-len(block) / self._memory)
        weights = np.where(agreement < OPPOSED * np.sqrt(energy * energy[0]), -1.0, 1.0) * self._voiced
        if self._centre is not None and energy[self._centre] > IDLE_CENTRE * (energy * self._voiced).max():
            weights[self._centre] /= BESIDE_CENTRE
        return np.einsum("fc,c->f", block, (weights / max(1, abs(weights).sum())).astype(np.float32))
