from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from streamasr.cli.files import outputs_of, printing_beside
from streamasr.cli.progress import progress_bar
from streamasr.errors import StreamasrError
from streamasr.evaluation.manifest import read_manifest, with_times
from streamasr.models.trained.file import write_model
from streamasr.outputs import Outputs
from streamasr.training.choice import train
from streamasr.training.examples import Example, read_examples
from streamasr.training.plan import Plan, read_lexicon


def plan_of(arguments: Namespace) -> Plan:
    if not arguments.out.parent.is_dir() or arguments.out.is_dir():
        raise StreamasrError(f"cannot write the model to {arguments.out}: name a file in a folder that exists")
    lexicon = read_lexicon(arguments.lexicon) if arguments.lexicon else {}
    return Plan(arguments.kind or "", arguments.variant, arguments.features, lexicon, arguments.bound).checked()


def checked_outputs(arguments: Namespace, *inputs: Path | None) -> Outputs:
    outputs = outputs_of(arguments, *filter(None, [arguments.lexicon, *inputs]))
    outputs.check(arguments.out)
    return outputs


def train_and_write(examples: Sequence[Example], plan: Plan, path: Path, outputs: Outputs) -> None:
    with progress_bar() as progress:
        progress.add_task("Training", total=None)
        write_model(path, train(examples, plan, print), outputs)
    print(f"Wrote {path}, from {len(examples)} examples. Try: streamasr listen --model {path}")


def run(arguments: Namespace) -> None:
    plan, clips = plan_of(arguments), read_manifest(arguments.manifest)
    outputs = checked_outputs(arguments, arguments.manifest, arguments.alignments, *(clip.path for clip in clips))
    clips = with_times(clips, arguments.alignments) if arguments.alignments else clips
    with printing_beside(arguments.out):
        train_and_write(read_examples(clips, arguments.flags.get("track", 0)), plan, arguments.out, outputs)
