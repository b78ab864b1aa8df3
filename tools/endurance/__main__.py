"""The long trials of docs/benchmarks.md: python -m tools.endurance [PART...] [--speech FOLDER]"""

from argparse import ArgumentParser
from pathlib import Path

from tools.endurance import faults, fuzz, growth, soak, streams

PARTS = {
    part.__name__: part
    for part in (fuzz.fuzz, growth.growth, faults.devices, faults.kills, faults.crowd, streams.streams, soak.soak)
}

parser = ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of {', '.join(PARTS)} (default: all)")
parser.add_argument("--speech", type=Path, help="the benchmarks' folder of sets, for `crowd` and `soak`")
parser.add_argument("--rounds", type=int, default=1000, help="damaged inputs for each parser")
parser.add_argument("--streams", type=int, default=5000, help="short streams through one daemon")
parser.add_argument("--hours", type=float, default=8)
options = parser.parse_args()
if not options.speech and {"crowd", "soak"} & set(options.parts):
    parser.error("crowd and soak need --speech")
for name in options.parts:
    for line in PARTS[name](options):
        print(line, flush=True)
