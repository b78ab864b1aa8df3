"""How well subtitles are cut and timed: python -m tools.benchmark.cues FILE...

Each FILE is what `streamasr transcribe --format json` wrote for one English recording. The figures are read from the
SubRip text, with word lists of their own.
"""

import re
import sys
from collections import Counter
from itertools import pairwise
from math import inf
from pathlib import Path

import msgspec

from streamasr.protocol import Final
from streamasr.text.formats.subtitles import subtitles

DANGLING = re.compile(
    r"\b(?:an?|the|Mrs?\.|Ms\.|Dr\.|Prof\.|about|above|across|after|against|along|among|around|as|at|before|behind|below"
    r"|between|by|down|during|for|from|in|inside|into|like|near|of|off|on|onto|out|outside|over|since|through"
    r"|throughout|to|towards?|under|until|up|upon|with|within|without)$",
    re.IGNORECASE,
)
CLAUSE = re.compile(r"[,;:.?!]\s|\s(?:and|but|or|so|because|if|when|which|that)\s")
BLOCK = re.compile(r"\d+\n(\S+) --> (\S+)\n(.*)\n", re.DOTALL)


def milliseconds(stamp):
    hours, minutes, rest = stamp.split(":")
    return (int(hours) * 60 + int(minutes)) * 60_000 + int(rest.replace(",", ""))


def checked(blocks):
    """Yield the name of each check, and whether it holds, for each cue."""
    cues = [(milliseconds(start), milliseconds(end), text) for start, end, text in (b.groups() for b in blocks)]
    ends, starts = [0, *(cue[1] for cue in cues)], [*(cue[0] for cue in cues[1:]), inf]
    for (start, end, text), since, until in zip(cues, ends, starts, strict=False):
        lines = text.split("\n")
        checks = {
            "cues": True,
            "under 0.8 s": end - start < 800,
            "under 0.8 s with room to be longer": end - start < 800 and (since < start or end < until),
            "over 7 s": end - start > 7000,
            "over two lines of 42": len(lines) > 2 or max(map(len, lines)) > 42,
            "over 20 characters a second": len(text) > 0.02 * (end - start),
            "over 20 characters a second with room to be longer": len(text) > 0.02 * (end - start) and end < until,
            "ending after an article, preposition or title": DANGLING.search(text),
            "ending so where a clause break would fit": DANGLING.search(text) and CLAUSE.search(text),
            "with a first line that ends so": any(DANGLING.search(line) for line, _ in pairwise(lines)),
            "ending at a mark": text[-1] in ",;:.?!" and not DANGLING.search(text),
        }
        yield from ((name, bool(found)) for name, found in checks.items())


def figures(paths):
    counts = Counter()
    for path in paths:
        finals = msgspec.json.Decoder(Final).decode_lines(Path(path).read_bytes())
        for name, found in checked(map(BLOCK.fullmatch, subtitles(finals, vtt=False))):
            counts[name] += found
    return [f"{name}: {count} ({count / counts['cues']:.1%})" for name, count in counts.items()]


if __name__ == "__main__":
    print(*figures(sys.argv[1:]), sep="\n")
