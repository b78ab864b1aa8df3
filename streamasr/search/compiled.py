"""How the search's kernels are compiled."""

from numba import njit

compiled = njit(cache=True, nogil=True)

inner = njit(cache=True, nogil=True, _nrt=False)  # type: ignore[call-overload]
"""For a kernel that allocates nothing. Counting references to every array it is passed would take most of its time."""

inlined = njit(cache=True, nogil=True, _nrt=False, forceinline=True)  # type: ignore[call-overload]
"""The same, for one that runs for every arc, where even passing the arrays would cost more than its work."""
