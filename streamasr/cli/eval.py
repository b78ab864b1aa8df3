from argparse import Namespace

from streamasr.audio.files import read_timed
from streamasr.cli.files import outputs_of, recognizer_files, warn
from streamasr.cli.progress import progress_bar
from streamasr.evaluation import report
from streamasr.evaluation.manifest import read_manifest
from streamasr.evaluation.scoring import Outcome, align_words, spoken
from streamasr.recognition.recognizer import Recognizer
lazy from streamasr.evaluation.plots import CONFUSIONS, SPEAKERS, draw  # matplotlib is slow to load.


def run(arguments: Namespace) -> None:
    clips = read_manifest(arguments.manifest)
    settings, speakers = (
        arguments.settings().updated({"punctuation": False, "capitals": False}),
        [clip.speaker for clip in clips],
    )
    if arguments.plots:
        rival = settings.updated({"model": arguments.against or settings.model})
        inputs = *recognizer_files(settings), *recognizer_files(rival), *(clip.path for clip in clips)
        outputs = outputs_of(arguments, arguments.manifest, *inputs)
        for name in CONFUSIONS, SPEAKERS:
            outputs.check(arguments.plots / name)

    def outcomes(model: str) -> list[Outcome]:
        recognizer = Recognizer(settings.updated({"model": model}))
        with progress_bar() as progress:
            heard = [
                spoken(recognizer.transcribe(read_timed(clip.path, settings.track, warn), clip.path.stem))
                for clip in progress.track(clips, description="Clips")
            ]
        return align_words([clip.text for clip in clips], heard, arguments.verbatim)

    ours = outcomes(settings.model)
    print(*report.summary(ours), *report.by_speaker(ours, speakers), sep="\n", flush=True)
    if arguments.confusions:
        print(*report.confusions(ours), sep="\n")
    if arguments.against:
        print(
            *report.comparison({settings.model: ours, f"{arguments.against} ": outcomes(arguments.against)}), sep="\n"
        )
    if arguments.plots:
        draw(ours, speakers, arguments.plots, outputs)
