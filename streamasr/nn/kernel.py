"""How the layers are compiled."""

import numpy as np

from streamasr.jit import jit

kernel = jit(nogil=True, fastmath=True, error_model="numpy")


@kernel
def bits(x: np.float32) -> np.int32:
    """A positive float's bits sort as it does. A maximum of integers is vectorised, and one of floats is not."""
    return np.float32(x).view(np.int32)
