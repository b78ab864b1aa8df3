from argparse import Namespace
from collections.abc import Sequence

from streamasr.cli.progress import progress_bar
from streamasr.errors import StreamasrError
from streamasr.evaluation.manifest import read_manifest, with_times
from streamasr.models.trained.file import write_model
from streamasr.training.choice import train
from streamasr.training.examples import Example, read_examples
from streamasr.training.plan import Plan, read_lexicon


def plan_of(arguments: Namespace) -> Plan:
    if not arguments.out.parent.is_dir() or arguments.out.is_dir():
        raise StreamasrError(f"cannot write the model to {arguments.out}: name a file in a folder that exists")
    lexicon = read_lexicon(arguments.lexicon) if arguments.lexicon else {}
    return Plan(arguments.kind or "", arguments.variant, arguments.features, lexicon, arguments.bound).checked()


def train_and_write(examples: Sequence[Example], plan: Plan, arguments: Namespace) -> None:
    with progress_bar() as progress:
        progress.add_task("Training", total=None)
        write_model(arguments.out, train(examples, plan, print))
    print(f"Wrote {arguments.out}, from {len(examples)} examples. Try: streamasr listen --model {arguments.out}")


def run(arguments: Namespace) -> None:
    plan, clips = plan_of(arguments), read_manifest(arguments.manifest)
    train_and_write(
        read_examples(with_times(clips, arguments.alignments) if arguments.alignments else clips), plan, arguments
    )
