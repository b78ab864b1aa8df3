import os
import re
from argparse import Namespace
from pathlib import Path

import msgspec

from streamasr.audio.files import read_blocks
from streamasr.recognition.align import align
from streamasr.recognition.recognizer import Recognizer
from streamasr.textfiles import read_text


def run(arguments: Namespace) -> None:
    text = arguments.transcript
    if os.path.exists(text) or re.fullmatch(r"\S+\.txt", text):  # noqa: PTH110 (Path.exists fails on long text)
        text = read_text(Path(text))
    recognizer = Recognizer(arguments.settings().updated({"punctuation": False, "capitals": False}))
    words = align(recognizer, read_blocks(arguments.file), text)
    if arguments.format == "tsv":
        print("start\tend\tword")
    for word in words:
        row = {"word": word.word, "start": round(word.start, 3), "end": round(word.end, 3)}
        print(
            "{start}\t{end}\t{word}".format(**row) if arguments.format == "tsv" else msgspec.json.encode(row).decode()
        )
