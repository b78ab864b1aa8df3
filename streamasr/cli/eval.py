from argparse import Namespace

from streamasr.cli.progress import progress_bar
from streamasr.evaluation.manifest import read_manifest
from streamasr.evaluation.scoring import spoken, word_errors
from streamasr.recognition.recognizer import Recognizer


def run(arguments: Namespace) -> None:
    clips = read_manifest(arguments.manifest)
    recognizer = Recognizer(arguments.settings().updated({"punctuation": False, "capitals": False}))
    with progress_bar() as progress:
        heard = [spoken(recognizer.transcribe(clip.path)) for clip in progress.track(clips, description="Clips")]
    errors = word_errors([clip.text for clip in clips], heard, arguments.verbatim)
    print(f"WER {errors.percent:.2f}% over {errors.words} words in {len(clips)} clips")
    print(f"{errors.substitutions} substitutions, {errors.deletions} deletions, {errors.insertions} insertions")
