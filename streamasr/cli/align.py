import os
import re
from argparse import Namespace
from pathlib import Path

import msgspec

from streamasr.audio.files import read_timed
from streamasr.cli.files import warn
from streamasr.errors import StreamasrError
from streamasr.evaluation.align import align
from streamasr.recognition.recognizer import Recognizer
from streamasr.text.formats.textgrid import textgrid
from streamasr.textfiles import read_text


def run(arguments: Namespace) -> None:
    text = arguments.transcript
    if os.path.exists(text) or re.fullmatch(r"\S+\.txt", text):  # noqa: PTH110 (Path.exists fails on long text)
        text = read_text(Path(text))
    recognizer = Recognizer(arguments.settings().updated({"punctuation": False, "capitals": False}))
    words, phones, seconds = align(recognizer, read_timed(arguments.file, recognizer.settings.track, warn), text)
    if arguments.phones and not phones:
        raise StreamasrError("this model knows no phones: use --model sphinx")
    if arguments.format == "textgrid":
        print("\n".join(textgrid({"words": words} | ({"phones": phones} if phones else {}), seconds)))
        return
    column = "phone" if arguments.phones else "word"
    if arguments.format == "tsv":
        print(f"start\tend\t{column}")
    for word in phones if arguments.phones else words:
        start, end = round(word.start, 3), round(word.end, 3)
        row = msgspec.json.encode({column: word.word, "start": start, "end": end}).decode()
        print(f"{start}\t{end}\t{word.word}" if arguments.format == "tsv" else row)
