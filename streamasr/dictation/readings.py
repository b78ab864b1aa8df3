"""What else the recognizer thought that some words might be."""

from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Levenshtein

from streamasr.dictation.editing import MARKS
from streamasr.dictation.finding import letters_of
from streamasr.dictation.prose import with_capital
from streamasr.protocol import Final


def counterpart(words: Sequence[str], first: int, end: int, other: Sequence[str]) -> str:
    """Return the words of the sentence `other` that stand where words[first:end] do. The two are aligned by their
    letters, since a word of one may be two of the other. Nothing, if a word there reaches further."""
    ours, theirs = f" {' '.join(words)} ", f" {' '.join(other)} "
    blocks = Levenshtein.opcodes(ours, theirs).as_matching_blocks()
    places = {block.a + step: block.b + step for block in blocks for step in range(block.size)}
    before, after = (sum(len(word) + 1 for word in words[:count]) for count in (first, end))
    return theirs[places[before] : places[after]].strip() if {before, after} <= places.keys() else ""


def other_readings(final: Final, first: int, end: int) -> list[str]:
    """Return those of final.words[first:end], the likeliest first."""
    words = [word.word for word in final.words]
    readings = (counterpart(words, first, end, alternative.text.split()) for alternative in final.alternatives)
    return [reading for reading in dict.fromkeys(readings) if reading not in ("", " ".join(words[first:end]))]


def places_of(phrase: str, final: Final) -> Iterator[tuple[int, int]]:
    """Yield the runs of words that were written as `phrase`, the last first."""
    wanted = letters_of(phrase)
    starts = [at for at, word in enumerate(final.words) if word.written]
    for first in reversed(starts):
        for end in (at for at in [*starts, len(final.words)] if at > first):
            letters = letters_of(" ".join(word.written for word in final.words[first:end]))
            if letters == wanted:
                yield first, end
            if len(letters) >= len(wanted):
                break


def readings_of(phrase: str, finals: Sequence[Final]) -> list[str]:
    """Return the other readings of `phrase`, where it was last said."""
    places = ((final, place) for final in reversed(finals) for place in places_of(phrase, final))
    return next((other_readings(final, *place) for final, place in places), [])


def written_for(phrase: list[str], finals: Sequence[Final]) -> Iterator[str]:
    """Yield the words that won wherever `phrase` was another reading."""
    for final in finals:
        best = [word.word for word in final.words]
        for words in (alternative.text.split() for alternative in final.alternatives):
            starts = (at for at in range(len(words)) if words[at : at + len(phrase)] == phrase)
            yield from filter(None, (counterpart(words, at, at + len(phrase), best) for at in starts))


def dressed(new: str, old: str) -> str:
    """Return `new` with the capital and the last marks of `old`."""
    return (with_capital(new) if old[0].isupper() else new).rstrip(MARKS) + old[len(old.rstrip(MARKS)) :]


def written_like(text: str, reading: str) -> str:
    """Return `reading`, which has no capitals or marks, with those that `text` has in the same places."""
    old, new, words = text.split(), reading.split(), list[str]()
    for edit in Levenshtein.opcodes([word.strip(MARKS).lower() for word in old], new):
        were, are = old[edit.src_start : edit.src_end], new[edit.dest_start : edit.dest_end]
        if edit.tag == "replace":
            are = [dressed(now, was) for now, was in zip(are, were, strict=True)]
        words += were if edit.tag == "equal" else are
    return dressed(" ".join(words), text)
