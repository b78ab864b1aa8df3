"""What is to be trained."""

from pathlib import Path
from typing import NamedTuple

from streamasr.errors import StreamasrError
from streamasr.kinds import KINDS, TEMPLATE_KINDS, VITERBI_KINDS
from streamasr.language.lexicon.dictionary import read_entries
from streamasr.training.topology import Lexicon

PHRASE_KINDS = *TEMPLATE_KINDS, "fuzzy"
"""These choose one whole phrase."""


class Plan(NamedTuple):
    """An empty `kind` is chosen by cross-validation. `bound` is how far each sample may be off, in 16-bit steps."""

    kind: str = ""
    variant: str = ""
    features: str = "mfcc"
    lexicon: Lexicon = {}  # noqa: RUF012
    bound: float = 0.5

    def checked(self) -> Plan:
        """Return the plan with its kind's default variant."""
        variants = KINDS.get(self.kind, ())
        if self.variant and self.variant not in variants:
            raise StreamasrError(
                f"'{self.variant}' is no variant of this --kind, which has {', '.join(variants) or 'none'}"
            )
        if self.lexicon and self.kind not in ("", *VITERBI_KINDS):
            raise StreamasrError(f"only {', '.join(VITERBI_KINDS)} can use a lexicon")
        if self.features != "mfcc" and self.kind in ("interval", "trajectory"):
            raise StreamasrError(f"{self.kind} works on mel bands only")
        if not 0 <= self.bound <= 32768:
            raise StreamasrError("the bound must be from 0 to 32768 steps")
        return self._replace(variant=self.variant or next(iter(variants), ""))


def read_lexicon(path: Path) -> Lexicon:
    """Stress digits are dropped."""
    lexicon: Lexicon = {}
    for _, word, phones in read_entries(path):
        said = tuple(phone.rstrip("012") or phone for phone in phones)
        lexicon[word] = list(dict.fromkeys([*lexicon.get(word, []), said]))
    if not lexicon:
        raise StreamasrError(f"{path} has no entries")
    return lexicon
