import os
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from rich.markup import escape
from rich.progress import Progress

from streamasr.audio.files import duration, read_timed
from streamasr.audio.playback import read_pcm
from streamasr.audio.ring import Lost
from streamasr.cli.files import outputs_of, recognizer_files, source_file, warn
from streamasr.cli.progress import progress_bar
from streamasr.errors import StreamasrError
from streamasr.outputs import Outputs, is_stream
from streamasr.protocol import Final, Sequencer
from streamasr.recognition.recognizer import Recognizer
from streamasr.search.saving import unused_name
from streamasr.settings import Settings
from streamasr.text.formats.cutting import Layout
from streamasr.text.formats.paragraphs import paragraphs
from streamasr.text.formats.subtitles import subtitles
from streamasr.units import RATE, Floats

FORMATS = {".txt": "text", ".json": "json", ".jsonl": "json", ".srt": "srt", ".vtt": "vtt"}


def printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def tracked_blocks(name: str, settings: Settings, progress: Progress) -> Iterator[Floats | Lost]:
    task, empty = progress.add_task(escape(printable(name)), total=None if name == "-" else duration(Path(name))), True
    apart = settings.speakers == "channels"
    try:
        for block in read_pcm(0) if name == "-" else read_timed(Path(name), settings.track, warn, apart):
            yield block
            progress.advance(task, block.seconds if isinstance(block, Lost) else len(block) / RATE)
            empty = False
    finally:
        progress.remove_task(task)
    if empty:
        raise StreamasrError("standard input holds no audio")


def formatted(finals: Iterable[Final], name: str, form: str, labelled: bool, arguments: Namespace) -> Iterator[str]:
    if form == "text":
        texts = paragraphs(finals, arguments.times)
        if labelled:
            return (f"{name}: {text}" for text in texts)
        return (f"\n{text}" if index else text for index, text in enumerate(texts))
    if form == "json":
        stamped = map(Sequencer().stamp, finals)
        return (msgspec.json.encode(msgspec.to_builtins(final) | {"file": name}).decode() for final in stamped)
    return subtitles(finals, form == "vtt", Layout(arguments.line_length, arguments.lines))


def destinations(names: list[str], out: str | None, form: str | None) -> tuple[list[Path | None], str]:
    """Return where each input's text goes, and in which format."""
    if not out:
        return [None] * len(names), form or "text"
    path, implied = Path(out), FORMATS.get(Path(out).suffix.lower())
    if (implied or is_stream(path)) and not (path.is_dir() or out.endswith(("/", os.sep))):
        if names[1:]:
            raise StreamasrError(f"--out {out} is one file, but there are {len(names)} inputs: name a folder")
        if form and implied and form != implied:
            raise StreamasrError(f"--out {out} and --format {form} disagree")
        return [path], form or implied or "text"
    if path.is_file():
        raise StreamasrError(f"--out {out} is neither a folder nor a file that ends in {', '.join(FORMATS)}")
    form = form or "text"
    paths = [path / f"{Path(name).stem}.{'txt' if form == 'text' else form}" for name in names]
    if len(set(paths)) < len(paths):
        raise StreamasrError(f"two inputs have the same name, and would share one file in {out}")
    return [*paths], form


def can_write(outputs: Outputs, path: Path) -> bool:
    try:
        outputs.check(path)
    except StreamasrError as error:
        warn(error)
        return False
    return True


def lattice_name(name: str, folder: str) -> str:
    stem = Path(name).stem
    free = unused_name(Path(folder), stem) if folder else stem
    if free != stem:
        warn(f"{folder} already has lattices named {stem}, so those of {name} are named {free}")
    return free


def run(arguments: Namespace) -> int:
    names, settings = arguments.files, arguments.settings()
    paths, form = destinations(names, arguments.out, arguments.format)
    outputs = outputs_of(arguments, *map(source_file, names), *recognizer_files(settings))
    jobs = [(name, path) for name, path in zip(names, paths, strict=True) if not path or can_write(outputs, path)]
    if not jobs:
        return 1
    recognizer, status = Recognizer(settings), int(len(jobs) < len(names))
    with progress_bar() as progress:
        for name, path in jobs:
            blocks = tracked_blocks(name, settings, progress)
            finals = recognizer.transcribe(blocks, lattice_name(name, settings.lattices))
            lines = formatted(finals, printable(name), form, len(names) > 1 and not path, arguments)
            try:
                if path:
                    outputs.write(path, "".join(f"{line}\n" for line in lines).encode())
                    outputs.protect(path)  # Where case does not count, a later output may be this one.
                else:
                    for line in lines:
                        print(line, flush=True)
            except StreamasrError as error:
                warn(error)
                status = 1
    return status
