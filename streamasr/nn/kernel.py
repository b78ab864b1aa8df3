"""How the layers are compiled."""

import numpy as np

from streamasr.jit import jit

kernel = jit(nogil=True, fastmath={"contract", "nnan", "ninf", "nsz"}, error_model="numpy")
"""The compiler may not reorder or approximate arithmetic: how it did so would depend on the processor, and on which
kernels it found cached. Rounding to bytes would then spread a change in the last bit to the second digit."""


@kernel
def bits(x: np.float32) -> np.int32:
    """A positive float's bits sort as it does. A maximum of integers is vectorised, and one of floats is not."""
    return np.float32(x).view(np.int32)
