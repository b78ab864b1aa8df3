"""Damages valid input for each of our parsers. It must then be used, or refused with a StreamasrError."""

import asyncio
import faulthandler
import json
import os
import random
import re
import resource
import shutil
import tempfile
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import psutil
import soxr
from aiohttp import StreamReader
from aiohttp.base_protocol import BaseProtocol

from streamasr.audio.files import SAMPLE, read_audio, read_timed
from streamasr.audio.media import InMemory
from streamasr.daemon.gateways.openai.form import read_form
from streamasr.daemon.gateways.openai.hints import Hints, hotwords
from streamasr.daemon.gateways.openai.session import ClientEvent, Session, decoded
from streamasr.daemon.gateways.pcm import Converter, Format
from streamasr.daemon.gateways.zeromq import parse_message
from streamasr.daemon.server import parse_request
from streamasr.errors import StreamasrError
from streamasr.evaluation.manifest import read_manifest, read_times
from streamasr.language.ngram.arpa import write_arpa
from streamasr.language.phrases import parse_phrases
from streamasr.models.trained.file import write_model
from streamasr.protocol import Open, Request, pack
from streamasr.recognition.recognizer import Recognizer
from streamasr.settings import Settings, load_settings
from streamasr.text.spoken import spoken_words
from streamasr.training.choice import fit
from streamasr.training.examples import Example
from streamasr.training.kneser_ney import estimate
from streamasr.training.plan import Plan
from tests.support import encode

SPHINX_DATA, CONFIG = Path("/usr/share/pocketsphinx/test/data"), Path(__file__).parents[2] / "config"
SECONDS, MEMORY = 60, 3 << 30
AUDIO = read_audio(SAMPLE)[:24_000]
ODD = b"\0\0\0\0", b"\xff\xff\xff\x7f", b"\xff\xff\xff\xff", b"\0\0\xc0\x7f", b"\n", b"(", b"<a>", b"\\", b'"'
NUMBERS = b"0", b"-1", b"1", b"99999999999", b"1e308", b"nan", b"2"


def damaged(data, rng):
    """Most structure lies near the start of a file, so most damage goes there."""
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, odd = int(len(data) * rng.random() ** rng.choice([1, 4])), rng.choice(ODD)
        match rng.randrange(6):
            case 0:
                data[at : at + 1] = rng.randbytes(1)
            case 1:
                data[at & ~3 : (at & ~3) + len(odd)] = odd
            case 2:
                del data[at : at + rng.choice([1, 20, len(data)])]
            case 3:
                data[at:at] = rng.choice([odd, odd * 3000, data[at : at + 30]])
            case 4 if digit := re.compile(rb"[0-9]").search(data, at):
                data[digit.start()] = rng.choice(b"0123456789")
            case _ if number := re.compile(rb"-?[0-9.]+").search(data, at):
                data[number.start() : number.end()] = rng.choice(NUMBERS)
    return bytes(data)


def hear(**settings):
    list(Recognizer(Settings(**{name: str(value) for name, value in settings.items()})).transcribe(AUDIO))


def trained(kind, path):
    parts = {"these": AUDIO[3000:11_000], "words": AUDIO[9000:18_000]}
    examples = [
        Example(word, soxr.resample(audio, speed, 1), (word,)) for word, audio in parts.items() for speed in (0.9, 1.1)
    ]
    write_model(path, fit(examples, Plan(kind).checked()))
    return path


def written(path, data):
    path.write_bytes(data)
    return [path]


def message(valid, parse):
    return lambda folder: (written(folder / "message", pack(valid)), lambda: parse([(folder / "message").read_bytes()]))


def table(text, read):
    return lambda folder: (written(folder / "table", text), lambda: read(folder / "table"))


def words(setting, text):
    def prepare(folder):
        model = trained("gmm", folder / "model")
        if not text:
            write_arpa(folder / "words", estimate([["these", "words"], ["words"], ["words", "these", "words"]], 3))
        return written(folder / "words", text or (folder / "words").read_bytes()), lambda: hear(
            model=model, **{setting: folder / "words"}
        )

    return prepare


def model(kind):
    return lambda folder: ([trained(kind, folder / "model")], lambda: hear(model=folder / "model"))


def sphinx(name, *beside):
    def prepare(folder):
        shutil.copytree(SPHINX_DATA / name, folder / name)
        for file in beside:
            shutil.copy(SPHINX_DATA / file, folder)
        files = [
            path
            for path in sorted(folder.rglob("*"))
            if path.is_file() and path.suffix in ("", ".params", ".bin", ".dic")
        ]
        return [path for path in files if path.name != "noisedict"], lambda: hear(model=folder / name)

    return prepare


def sent(valid, parse):
    return table(valid, lambda path: parse(path.read_bytes()))


def form_of(**fields):
    part = '--b\r\nContent-Disposition: form-data; name="{}"; filename="a.wav"\r\n\r\n{}\r\n'
    return ("".join(part.format(*field) for field in fields.items()) + "--b--\r\n").encode()


async def parse_form(data):
    loop = asyncio.get_running_loop()
    protocol = BaseProtocol(loop)
    body = StreamReader(protocol, 1 << 20, loop=loop)
    body.feed_data(data)
    body.feed_eof()
    await read_form({"Content-Type": "multipart/form-data; boundary=b"}, body)


def parse_prompt(data):
    """Whatever is made of a prompt must be a good word list, so a refusal of that is a fault."""
    *keywords, prompt = data.decode(errors="replace").split("|")
    known = spoken_words(f"{KEYWORDS} {prompt}")
    made = hotwords(Hints(prompt=prompt, keywords=keywords), lambda word: "" if word in known else "unknown")
    assert outcome(lambda: parse_phrases(made, "hotwords", lambda _: "")) == "used"


def parse_events(data):
    update, _, append = data.partition(b"\n")
    session = Session().updated(decoded(update, ClientEvent).changes())
    Converter(Format(16_000)).convert(*session.audio.input.format.linear(decoded(append, ClientEvent).samples()))


def upload(name, codec):
    def prepare(folder):
        path = encode(folder / name, AUDIO[:4000], codec)
        return [path], lambda: sum(1 for _ in read_timed(InMemory(name, path.read_bytes()), warn=lambda _: None))

    return prepare


KEYWORDS = "New York|R2-D2"
UPLOADS = {"upload.wav": "pcm_s16le", "upload.ogg": "libopus", "upload.m4a": "aac", "upload.webm": "libopus"}
SESSION = {
    "format": {"type": "audio/pcm", "rate": 24_000},
    "transcription": {"model": "any", "languages": ["en"], "prompt": "These", "delay": "low"},
    "turn_detection": {"type": "server_vad", "silence_duration_ms": 350},
}
EVENTS = (
    {"type": "session.update", "event_id": "1", "session": {"type": "transcription", "audio": {"input": SESSION}}},
    {"type": "input_audio_buffer.append", "audio": "AAEC" * 20},
)
TARGETS = {
    "control": message(
        Request("reload", "run", settings={"beam": 9}),
        lambda frames: Settings().updated(parse_request(frames).settings),
    ),
    "stream": message(Open(hotwords="these"), parse_message),
    "form": sent(
        form_of(file="RIFF", stream="true", response_format="srt", **{"keywords[]": "These"}),
        lambda data: asyncio.run(parse_form(data)),
    ),
    "prompt": sent(f"{KEYWORDS}|We met Siobhán at 3.5 GHz. C++, AT&T; 1st: x2".encode(), parse_prompt),
    "realtime": sent("\n".join(map(json.dumps, EVENTS)).encode(), parse_events),
    **{name: upload(name, codec) for name, codec in UPLOADS.items()},
    "settings": table((CONFIG / "default.toml").read_bytes(), load_settings),
    "manifest": table(b"path\ttext\tspeaker\ntable\tyes\tx\n", read_manifest),
    "alignments": table(b"path,start,end,label\ntable,0.5,0.75,AH\n", read_times),
    "hotwords": words("hotwords", b"These Words: 2\nW0rds = words\n"),
    "jsgf": words(
        "grammar", b"#JSGF V1.0; grammar g; public <a> = /2/ these {t} <b>* | /1/ [words]+; <b> = (words | <NULL>);"
    ),
    "arpa": words("lm", b""),
    "dictionary": words("dictionary", b"those these\nthose(2) these words\n"),
    **{kind: model(kind) for kind in ("gmm", "discrete", "fuzzy", "svm", "trajectory", "interval", "fuzzy-dtw")},
}
if SPHINX_DATA.exists():
    TARGETS |= {"tidigits": sphinx("tidigits"), "an4": sphinx("an4_ci_cont", "turtle.dic", "turtle.lm.bin")}


def outcome(use):
    faulthandler.dump_traceback_later(SECONDS, exit=True)
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            use()
    except StreamasrError:
        return "refused"
    except Exception as error:
        ours = [
            frame for frame in traceback.extract_tb(error.__traceback__) if "streamasr" in Path(frame.filename).parts
        ]
        return f"{error!r:.80} at {[(Path(frame.filename).name, frame.lineno) for frame in ours[-1:]]}"
    finally:
        faulthandler.cancel_dump_traceback_later()
    return "used"


def fuzz(options):
    before, environment = resource.getrlimit(resource.RLIMIT_AS), os.environ.copy()
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + MEMORY, before[1]))
    faulthandler.enable()
    for name, prepare in TARGETS.items():
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
            (paths, use), rng, outcomes = prepare(Path(folder)), random.Random(0), Counter()
            use()
            for _ in range(options.rounds):
                valid = (path := rng.choice(paths)).read_bytes()
                path.write_bytes(damaged(valid, rng))
                outcomes[outcome(use)] += 1
                path.write_bytes(valid)
        yield f"{name}: {outcomes.pop('used', 0)} used, {outcomes.pop('refused', 0)} refused, faults: {list(outcomes)}"
    resource.setrlimit(resource.RLIMIT_AS, before)
    del os.environ["XDG_CACHE_HOME"]
    os.environ.update(environment)
