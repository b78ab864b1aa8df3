"""What `eval` prints."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from streamasr.evaluation.scoring import Outcome, count_errors
from streamasr.evaluation.statistics import Duel, confidence_interval, duels, holm

MOST_WORDS, NOTHING = 45, "-"


def table(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    yield ""
    for first, *rest in rows:
        yield "  ".join([str(first).ljust(widths[0]), *map(str.rjust, map(str, rest), widths[1:], strict=True)])


def interval(outcomes: Sequence[Outcome]) -> str:
    return "{:.2f} to {:.2f}".format(*confidence_interval(outcomes))


def summary(outcomes: Sequence[Outcome]) -> Iterator[str]:
    errors = count_errors(outcomes)
    yield f"WER {errors.percent:.2f}% over {errors.words} words in {len(outcomes)} clips"
    yield f"{errors.substitutions} substitutions, {errors.deletions} deletions, {errors.insertions} insertions"
    yield f"95% confidence interval: {interval(outcomes)}"


def group(outcomes: Sequence[Outcome], speakers: Sequence[str]) -> dict[str, list[Outcome]]:
    groups: dict[str, list[Outcome]] = {speaker: [] for speaker in sorted(speakers)}
    for speaker, outcome in zip(speakers, outcomes, strict=True):
        groups[speaker].append(outcome)
    return groups


def by_speaker(outcomes: Sequence[Outcome], speakers: Sequence[str]) -> Iterator[str]:
    if len(groups := group(outcomes, speakers)) > 1:
        rows = [
            (name, count_errors(own).words, f"{count_errors(own).percent:.2f}", interval(own))
            for name, own in groups.items()
        ]
        yield from table([("speaker", "words", "WER", "95% interval"), *rows])


def confusion_matrix(outcomes: Sequence[Outcome]) -> tuple[list[str], list[list[int]]]:
    """Return the words most often in error, and how often each was heard as each. NOTHING is for deletions
    and insertions."""
    counts = Counter((said or NOTHING, heard or NOTHING) for outcome in outcomes for said, heard in outcome)
    trouble: Counter[str] = Counter()
    for (said, heard), count in counts.items():
        for word in {said, heard} - {NOTHING}:
            trouble[word] += count * (said != heard)
    words = [*sorted(word for word, _ in trouble.most_common(MOST_WORDS)), NOTHING]
    return words, [[counts[said, heard] for heard in words] for said in words]


def confusions(outcomes: Sequence[Outcome]) -> Iterator[str]:
    words, matrix = confusion_matrix(outcomes)
    return table(
        [
            ("said \\ heard", *words),
            *((word, *(n or "." for n in row)) for word, row in zip(words, matrix, strict=True)),
        ]
    )


def comparison(models: Mapping[str, Sequence[Outcome]]) -> Iterator[str]:
    """The p values of single words are adjusted by Holm's method, over all the words."""
    (first, ours), (second, theirs) = models.items()
    words = duels(ours, theirs)
    whole = words.pop("", Duel(0, 0, 0, 0))
    yield f"\nWER {count_errors(theirs).percent:.2f}% with {second.strip()} ({interval(theirs)})"
    tests = zip(
        *(holm([getattr(duel, test) for duel in words.values()]) for test in ("binomial", "mcnemar")), strict=True
    )
    ranked = sorted(zip(words, words.values(), tests, strict=True), key=lambda row: (row[1].mcnemar, -row[1].said))
    rows = [("all words", whole, (whole.binomial, whole.mcnemar)), *ranked[:MOST_WORDS]]
    cells = [
        (word, duel.said, *(f"{right / max(1, duel.said):.1%}" for right in duel[1:3]), *(f"{p:.3g}" for p in tests))
        for word, duel, tests in rows
    ]
    yield from table([("right", "said", first, second, "binomial p", "McNemar p"), *cells])
