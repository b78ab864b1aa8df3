import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from rich.markup import escape
from rich.progress import Progress

from streamasr.audio.files import duration, read_blocks
from streamasr.audio.playback import read_pcm
from streamasr.cli.progress import progress_bar
from streamasr.errors import StreamasrError
from streamasr.protocol import Final, Sequencer
from streamasr.recognition.recognizer import Recognizer
from streamasr.text.continued import join_continued
from streamasr.text.formats.subtitles import subtitles
from streamasr.units import RATE, Floats


def tracked_blocks(name: str, progress: Progress) -> Iterator[Floats]:
    task = progress.add_task(escape(name), total=None if name == "-" else duration(Path(name)))
    try:
        for block in read_pcm(0) if name == "-" else read_blocks(Path(name)):
            yield block
            progress.advance(task, block.size / RATE)
    finally:
        progress.remove_task(task)


def formatted(finals: Iterable[Final], name: str, form: str, labelled: bool) -> Iterator[str]:
    if form == "text":
        return (f"{name}: {final.text}" if labelled else final.text for final in join_continued(finals) if final.text)
    if form == "json":
        stamped = map(Sequencer().stamp, finals)
        return (msgspec.json.encode(msgspec.to_builtins(final) | {"file": name}).decode() for final in stamped)
    return subtitles(join_continued(finals), vtt=form == "vtt")


def output_paths(arguments: Namespace) -> list[Path | None]:
    if not arguments.out:
        return [None] * len(arguments.files)
    suffix = "txt" if arguments.format == "text" else arguments.format
    paths = [arguments.out / f"{Path(name).stem}.{suffix}" for name in arguments.files]
    if len(set(paths)) < len(paths):
        raise StreamasrError(f"two inputs have the same name, and would share one file in {arguments.out}")
    arguments.out.mkdir(parents=True, exist_ok=True)
    return [*paths]


def run(arguments: Namespace) -> int:
    paths, recognizer, status = output_paths(arguments), Recognizer(arguments.settings()), 0
    labelled = len(arguments.files) > 1 and not arguments.out
    with progress_bar() as progress:
        for name, path in zip(arguments.files, paths, strict=True):
            lines = formatted(
                recognizer.transcribe(tracked_blocks(name, progress), Path(name).stem), name, arguments.format, labelled
            )
            try:
                if path:
                    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
                else:
                    for line in lines:
                        print(line, flush=True)
            except StreamasrError as error:
                print(f"streamasr: {error}", file=sys.stderr)
                status = 1
    return status
