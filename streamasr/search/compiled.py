"""How the search's kernels are compiled."""

from streamasr.jit import jit

compiled = jit(nogil=True)

inner = jit(nogil=True, _nrt=False)
"""For a kernel that allocates nothing. Counting references to every array it is passed would take most of its time."""

inlined = jit(nogil=True, _nrt=False, forceinline=True)
"""The same, for one that runs for every arc, where even passing the arrays would cost more than its work."""
