"""One utterance's decoders, which search the same frames side by side."""

from collections.abc import Callable, Collection

import numpy as np

from streamasr.language.spaces import Spaces
from streamasr.models.model import Head
from streamasr.search.pruning import Pruning
from streamasr.search.space import Decoder, Earlier, Space
from streamasr.units import Floats, Ints


class Searches:
    """banned: the labels that a transducer may not write, when it may write figures and when not. A grammar has none.

    `free` is the decoder that no grammar restricts. Without a grammar it is `words` itself.
    """

    def __init__(
        self,
        head: Head,
        spaces: Spaces,
        pruning: Pruning,
        earlier: Earlier | None,
        banned: Callable[[bool], Ints] | None,
        seams: Collection[int],
        keep: bool,
    ) -> None:
        self._head, self._spaces, self._earlier, self._banned, self._keep = head, spaces, earlier, banned, keep
        self._seams = seams
        self.words = self._begin(spaces.words, pruning, figures=not spaces.free)
        self.free = self._begin(spaces.free, pruning) if spaces.free else self.words
        self.keywords = self._begin(spaces.keywords, pruning) if spaces.keywords else None
        self._spelling = self.words if spaces.free else None
        self._settled: list[Floats] = []
        self.unsettled: Floats = np.zeros((0, 0), np.float32)

    def _begin(self, space: Space, pruning: Pruning, figures: bool = True) -> Decoder:
        space = space._replace(banned=self._banned(figures), seams=self._seams) if self._banned else space
        if self._earlier and self._head.following:
            return self._head.following(space, pruning, self._earlier)
        return self._head.decoder(space, pruning)

    def spelled(self) -> list[str]:
        """Return the words of a search that can write no figures. It runs only once it has been asked."""
        if not self._spelling:
            self._spelling = self._begin(self._spaces.words, self.words.pruning, figures=False)
            self._spelling.advance(self.frames(), self.words.settled_frames)
        lattice = self._spelling.leading(rivals=False)
        return [span.word for span in lattice.best] if lattice else []

    def advance(self, values: Floats, settled: int, pruning: Pruning) -> None:
        self.unsettled = values[settled:].copy()
        if self._keep:
            self._settled.append(values[:settled].copy())
        # A grammar's wide beam would cost the free search many passes of a transducer's joint, for nothing.
        usual = self._head.pruning._replace(tentative=pruning.tentative)
        for decoder in filter(None, dict.fromkeys([self.words, self.free, self.keywords, self._spelling])):
            decoder.pruning = usual if self._banned and self._spaces.free and decoder is not self.words else pruning
            decoder.advance(values, settled)

    def frames(self) -> Floats:
        """Return all the frames, if it was told to `keep` them."""
        return np.concatenate([*self._settled, self.unsettled])
