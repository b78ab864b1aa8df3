"""Mixes channels down to one."""

import numpy as np

from streamasr.units import Floats

MEMORY_SECONDS = 2.0
OPPOSED = -0.5


class Mixer:
    """Takes the mean. A balanced microphone wired to a stereo input has one channel upside down, and would cancel
    itself, so a channel that has lately been the opposite of the first is turned over."""

    def __init__(self, rate: int) -> None:
        self._memory, self._sums = MEMORY_SECONDS * rate, np.zeros((2, 1))

    def mono(self, block: np.ndarray) -> Floats:
        """block: (frames, channels)."""
        if block.shape[1] == 1:
            return block[:, 0]
        sums = np.nan_to_num(
            [np.einsum("fc,f->c", block, block[:, 0]), np.einsum("fc,fc->c", block, block)], posinf=0, neginf=0
        )
        agreement, energy = self._sums = sums + self._sums * np.exp(-len(block) / self._memory)
        signs = np.where(agreement < OPPOSED * np.sqrt(energy * energy[0]), -1, 1).astype(np.float32)
        return np.einsum("fc,c->f", block, signs / signs.size)
