"""What the listener needs of a microphone, a file or a pipe."""

from typing import Protocol

from streamasr.audio.ring import Ring


class Source(Protocol):
    """`origin` is the Unix time of second 0 of the stream's clock. A source that `can_wait` loses nothing
    by starting late, and one that has `ended` will give no more audio."""

    name: str
    origin: float
    can_wait: bool

    @property
    def ended(self) -> bool: ...

    @property
    def stalled(self) -> bool: ...

    def open(self) -> Ring:
        """Start filling a new ring, and return it once audio flows."""

    def close(self) -> None:
        """Stop, and close the ring. The clock runs on."""
