from argparse import Namespace
from functools import partial
from pathlib import Path

from streamasr.audio.sources import SourceSettings, choose_source, running
from streamasr.cli.files import printing_beside, source_file
from streamasr.cli.train import checked_outputs, plan_of, train_and_write
from streamasr.errors import StreamasrError
from streamasr.language.phrases import parse_entries
from streamasr.language.tables import read_list
from streamasr.paths import user_path
from streamasr.training.enrolment import record
from streamasr.training.examples import words_in
from streamasr.training.recordings import Recordings


def is_list(given: str) -> bool:
    return given.lower().endswith((".txt", ".csv", ".tsv"))


def phrases_in(given: str) -> list[str]:
    return [entry.written for entry in parse_entries(read_list(Path(given)), given)] if is_list(given) else [given]


def run(arguments: Namespace) -> None:
    plan, settings, examples = plan_of(arguments), arguments.settings(), []
    phrases = [phrase for given in arguments.phrases for phrase in phrases_in(given)]
    if not phrases or not all(map(words_in, phrases)):
        raise StreamasrError("each phrase needs a word")
    inputs = [Path(given) for given in arguments.phrases if is_list(given)]
    inputs += [user_path(str(source_file(settings.input)))] if settings.input else []
    kept = Recordings(arguments.keep, inputs) if arguments.keep else None
    outputs = checked_outputs(arguments, *inputs, kept.manifest if kept else None)
    source = choose_source(settings.part(SourceSettings))
    with printing_beside(arguments.out):
        with running(source) as ring:
            for example in record(ring, phrases, arguments.examples, partial(print, flush=True)):
                examples.append(example)
                if kept:
                    outputs.protect(kept.add(example))
        train_and_write(examples, plan, arguments.out, outputs)
