from argparse import Namespace
from functools import partial
from pathlib import Path

from streamasr.audio.sources import choose_source, running
from streamasr.cli.train import plan_of, train_and_write
from streamasr.errors import StreamasrError
from streamasr.language.phrases import listed_lines
from streamasr.textfiles import read_text
from streamasr.training.enrolment import keep, record
from streamasr.training.examples import words_in


def run(arguments: Namespace) -> None:
    plan, settings, phrases, examples = plan_of(arguments), arguments.settings(), list[str](), []
    for given in arguments.phrases:
        phrases += (
            [line for _, line in listed_lines(read_text(Path(given)), given)] if given.endswith(".txt") else [given]
        )
    if not phrases or not all(map(words_in, phrases)):
        raise StreamasrError("each phrase needs a word")
    with running(choose_source(settings)) as ring:
        for example in record(ring, phrases, arguments.examples, partial(print, flush=True)):
            examples.append(example)
            if arguments.keep:
                keep(arguments.keep, example)
    train_and_write(examples, plan, arguments)
