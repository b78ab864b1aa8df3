"""One utterance's decoders, which search the same frames side by side."""

from typing import NamedTuple

import numpy as np

from streamasr.language.spaces import Spaces
from streamasr.models.model import Head
from streamasr.search.lattice import Lattice
from streamasr.search.pruning import Pruning
from streamasr.search.space import Decoder, Space
from streamasr.units import Floats, Ints


class Result(NamedTuple):
    """`rejected` means that there was speech, and the grammar or the trained model has nothing like it."""

    lattice: Lattice | None = None
    rejected: bool = False


class Searches:
    """earlier: the decoder whose frames these go straight on from. banned: labels that a transducer may not write.

    `free` is the decoder that no grammar restricts. Without a grammar it is `words` itself.
    """

    def __init__(
        self, head: Head, spaces: Spaces, pruning: Pruning, earlier: Decoder | None, banned: Ints | None, keep: bool
    ) -> None:
        def begin(space: Space) -> Decoder:
            decoder = head.decoder(space if banned is None else space._replace(banned=banned), pruning)
            if earlier:
                decoder.follow_on(earlier)
            return decoder

        self.words = begin(spaces.words)
        self.free = begin(spaces.free) if spaces.free else self.words
        self.keywords = begin(spaces.keywords) if spaces.keywords else None
        self._rejection, self._keep = head.rejection, keep
        self._settled: list[Floats] = []
        self.unsettled: Floats = np.zeros((0, 0), np.float32)
        self._results: dict[tuple[Decoder, bool], Result] = {}

    def advance(self, values: Floats, settled: int, pruning: Pruning) -> None:
        self._results.clear()
        self.unsettled = values[settled:].copy()
        if self._keep:
            self._settled.append(values[:settled].copy())
        for decoder in filter(None, dict.fromkeys([self.words, self.free, self.keywords])):
            decoder.pruning = pruning
            decoder.advance(values, settled)

    def frames(self) -> Floats:
        """Return all the frames, if it was told to `keep` them."""
        return np.concatenate([*self._settled, self.unsettled])

    def result(self, decoder: Decoder, ended: bool) -> Result:
        """Return what a decoder finds so far, or what it would if the utterance `ended` here."""
        if (decoder, ended) not in self._results:
            self._results[decoder, ended] = self._read(decoder, ended)
        return self._results[decoder, ended]

    def _read(self, decoder: Decoder, ended: bool) -> Result:
        restricted = decoder is self.words and decoder is not self.free
        lattice = decoder.ended() if ended else None
        # Pruning may have left no path at a word's end, which only a grammar takes for an answer.
        if not lattice and not (ended and restricted):
            lattice = decoder.leading()
        free = self.result(self.free, ended=False).lattice if restricted else None
        if free and not (lattice and self._rejection.accepts(lattice, free)):
            return Result(rejected=bool(free.best))
        return Result(lattice)
