"""Prints the figures of docs/benchmarks.md: python -m tools.benchmark SPEECH_FOLDER [PART...]"""

import os
import shlex
from argparse import ArgumentParser
from pathlib import Path

from tools.benchmark import (
    agents,
    connected,
    conversations,
    decoders,
    files,
    idle,
    letters,
    live,
    own_words,
    serving,
    sphinx,
    trained,
    written,
)
from tools.benchmark.peers import PEERS

PARTS = {
    part.__name__: part
    for part in (
        *(
            files.files,
            files.languages,
            conversations.conversations,
            live.stream,
            live.latency,
            live.rival,
            live.finals,
            live.noise,
            live.busy,
            live.control,
            idle.idle,
        ),
        *(
            written.punctuation,
            written.dictation,
            letters.letters,
            own_words.digits,
            own_words.hotwords,
            own_words.names,
            own_words.keywords,
        ),
        *(own_words.alarms, own_words.grammars, own_words.ngrams, own_words.confidence, decoders.decoders),
        *(agents.rejection, agents.hesitations, agents.false_turns),
        *(sphinx.sphinx, sphinx.pruning, sphinx.strategies, sphinx.spike),
        *(trained.kinds, trained.speakers, trained.few, trained.intervals, trained.hmmlearn),
        *(connected.an4, connected.phones, serving.streams, serving.interfaces),
    )
}

parser = ArgumentParser(description=__doc__)
parser.add_argument("speech", type=Path, help="a folder of sets, each with a manifest.tsv")
parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of {', '.join(PARTS)} (default: all)")
parser.add_argument("--sets", nargs="+", default=["clean", "other", "calls", "commonvoice"])
parser.add_argument("--recognizers", nargs="+", default=["streamasr", *PEERS], choices=["streamasr", *PEERS])
parser.add_argument("--flags", type=shlex.split, default=[], help="further options for streamasr")
parser.add_argument("--pyctcdecode", metavar="PYTHON", help="an interpreter that has it; it needs numpy 1")
parser.add_argument("--plots", type=Path, default=Path("docs/plots"), metavar="FOLDER")
parser.add_argument("--clips", type=int, metavar="N", help="for latency: only the first so many of a set")
parser.add_argument("--models", nargs="+", default=list(serving.LOADS), help="for streams")
parser.add_argument("--texts", choices=list(letters.TEXTS), default="report", help="for letters")
parser.add_argument("--all-voices", action="store_true", help="for letters: every voice reads every text")
parser.add_argument("--quick", action="store_true", help="for letters: in this process, with no window and no --flags")
options = parser.parse_args()
os.environ["XDG_CONFIG_HOME"] = str(Path(__file__).parent)  # It holds no settings, and none of the user's words.
for name in options.parts:
    for line in PARTS[name](options):
        print(line, flush=True)
