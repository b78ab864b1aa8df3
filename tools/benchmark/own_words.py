"""Hotwords, keywords, grammars, n-grams, confidence and lone words."""

import random
import subprocess
import tempfile
import wave
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein
from whisper_normalizer.english import EnglishTextNormalizer

from streamasr.audio.files import read_audio
from streamasr.audio.playback import to_pcm
from streamasr.evaluation.manifest import read_manifest
from streamasr.evaluation.scoring import spoken, word_errors
from streamasr.protocol import Final, Keyword
from streamasr.recognition.recognizer import Recognizer
from streamasr.settings import Settings
from streamasr.units import RATE
from tools.benchmark import files
from tools.benchmark.latency import summary
from tools.benchmark.session import feed_live, join, play
from tools.benchmark.voices import VOICES, say

EXAMPLES = Path(__file__).parents[2] / "config/examples"
NAMES = """Abimbola Aurelio Bronwen Chidinma Cassiel Dmitriev Esperanza Faridah Gunnarsson Hadiza Ignatius Jovanovic
Kamalani Leocadia Matsumura Nandakumar Obafemi Pradeepa Radoslav Sunniva Takahiro Ulrike Valdemar Wanjiru Yasmeen
Zdenka Tamsyn Oksana Kipchoge Mirembe"""
CARRIERS = (
    "Have you spoken to {} today?",
    "{} wrote the first draft.",
    "Tell {} that I am late.",
    "This is my friend {}.",
)
HOMOPHONES = {"to": "two", "too": "two", "for": "four", "fore": "four", "won": "one", "ate": "eight"}


@contextmanager
def listed(lines):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "list.txt").write_text("\n".join(lines))
        yield f"{folder}/list.txt"


def clips_of(options, name):
    return read_manifest(options.speech / name / "manifest.tsv")


def finals_of(options, clips, *flags):
    plain = "--no-punctuation", "--no-capitals"
    return files.transcribe([clip.path for clip in clips], *plain, *flags, *options.flags)[0]


def heard_in(options, clips, *flags):
    return list(map(files.spoken, finals_of(options, clips, *flags)))


def error_rate(options, name, *flags):
    clips = clips_of(options, name)
    return word_errors([clip.text for clip in clips], heard_in(options, clips, *flags), "an4" in name).percent


def hotwords(options):
    clips = clips_of(options, "keywords")
    with listed({clip.text for clip in clips}) as file:
        for flags in (), ("--hotwords", file):
            heard = heard_in(options, clips, *flags)
            right = [
                clip.text.replace(" ", "") in text.replace(" ", "") for clip, text in zip(clips, heard, strict=True)
            ]
            foreign = sum(not text.isascii() for text in heard)
            yield f"keywords right, {'listed' if flags else 'unlisted'}: {np.mean(right):.1%}; not in ASCII: {foreign}"
    said = {
        name: {word for clip in clips_of(options, name) for word in clip.text.lower().split()}
        for name in ("other", "phones")
    }
    with listed(random.Random(0).sample(sorted(said["phones"] - said["other"]), 1000)) as file:
        yield f"other with 1,000 irrelevant hotwords: WER {error_rate(options, 'other', '--hotwords', file):.2f}"


def names(options):
    """Rare names, each in one sentence, spoken by three synthetic voices in turn. They were not used for tuning."""
    voices = list(VOICES)
    with tempfile.TemporaryDirectory() as folder, listed(NAMES.split()) as file:
        paths = [Path(folder, f"{name}.wav") for name in NAMES.split()]
        for number, path in enumerate(paths):
            with wave.open(str(path), "wb") as out:
                out.setparams((1, 2, RATE, 0, "NONE", ""))
                out.writeframes(
                    to_pcm(np.pad(say(CARRIERS[number % 4].format(path.stem), voices[number % 3]), RATE // 2))
                )
        for flags in (), ("--hotwords", file):
            heard = zip(paths, files.transcribe(paths, *flags)[0], strict=True)
            right = sum(any(path.stem in final["text"] for final in finals) for path, finals in heard)
            yield f"names right, {'listed' if flags else 'unlisted'}: {right} of {len(paths)}"
        yield f"other with them listed: WER {error_rate(options, 'other', '--hotwords', file):.2f}"


def keywords(options):
    """Spotting, fed live but faster than real time: delays are on the audio's clock."""
    clips = clips_of(options, "keywords")
    with listed({clip.text for clip in clips}) as file:
        stream = Recognizer(Settings(keywords=file, punctuation=False, capitals=False, threads=1)).stream()
    found, delays = 0, []
    for clip in clips:
        events = feed_live(stream, np.pad(read_audio(clip.path), (0, RATE)), partials=False)
        spotted = [(event.phrase, stream.seconds - event.end) for event in events if isinstance(event, Keyword)]
        found, delays = found + ([phrase for phrase, _ in spotted] == [clip.text]), delays + [d for _, d in spotted]
    yield f"spotted once: {found / len(clips):.1%}; delay {summary(delays)}"


def alarms(options):
    """False alarms in the closing passes over all of `audiobooks`."""
    with listed({clip.text for clip in clips_of(options, "keywords")}) as file:
        flags = "--keywords", file, "--no-punctuation", "--no-capitals", *options.flags
        session = play(join(clips_of(options, "audiobooks"))[0], ["keyword"], flags, paced=False)
    yield f"false alarms: {[keyword.phrase for _, keyword in session.of(Keyword)]}"


def grammars(options):
    clips, flags = clips_of(options, "orders"), ("--grammar", EXAMPLES / "coffee.gram")
    heard = zip(clips, heard_in(options, clips, *flags), strict=True)
    right = [all(f" {slot} " in f" {text} " for slot in clip.text.split(" | ")) for clip, text in heard]
    yield f"orders with every slot right: {np.mean(right):.1%}"
    yield f"other accepted: {np.mean(list(map(bool, heard_in(options, clips_of(options, 'other'), *flags)))):.1%}"


def digits(options):
    """The test split, shuffled, as one stream for each speaker."""
    clips = [clip for clip in clips_of(options, "digits") if int(clip.path.stem.rpartition("_")[2]) < 5]
    random.Random(0).shuffle(clips)
    for grammar in "", str(EXAMPLES / "digits.txt"):
        recognizer, wrong = Recognizer(Settings(grammar=grammar, punctuation=False, capitals=False, threads=1)), 0
        for _, own in groupby(sorted(clips, key=lambda clip: clip.speaker), lambda clip: clip.speaker):
            stream = recognizer.stream(live=False)
            for clip in own:
                events = stream.feed(np.pad(read_audio(clip.path), (0, RATE)))
                text = spoken(event for event in events if isinstance(event, Final))
                wrong += HOMOPHONES.get(text, text) != clip.text
        yield f"digits {'under a grammar' if grammar else 'free'}: {wrong / len(clips):.1%} wrong"


def ngrams(options):
    with listed(clip.text for clip in clips_of(options, "an4-train")) as text:
        subprocess.run([*files.STREAMASR, "lm", text, "--out", f"{text}.arpa"], check=True, capture_output=True)
        yield f"an4-test: WER {error_rate(options, 'an4-test'):.2f}"
        for name in "an4-test", "other":
            yield f"{name} with an4-train's trigram: WER {error_rate(options, name, '--lm', f'{text}.arpa'):.2f}"


def confidence(options):
    """A word is right if it lines up with the same word of the reference, or does so once both are normalised."""
    normalise = EnglishTextNormalizer()
    for name in "other", "calls":
        clips, right, claimed = clips_of(options, name), [], []
        for clip, finals in zip(clips, finals_of(options, clips), strict=True):
            words = [word for final in finals for word in final["words"]]
            heard, truth = [word["word"] for word in words], clip.text.lower().split()
            for _, a, b, c, d in Levenshtein.opcodes(heard, truth):
                right += [normalise(" ".join(heard[a:b])) == normalise(" ".join(truth[c:d]))] * (b - a)
            claimed += [word["confidence"] for word in words]
        right, claimed = np.array(right), np.array(claimed)
        auc = np.mean(np.sign(claimed[right, None] - claimed[~right])) / 2 + 0.5
        error = abs(np.bincount((claimed * 10).astype(int).clip(0, 9), claimed - right)).sum() / right.size
        yield f"confidence on {name}: AUC {auc:.3f}, calibration error {error:.3f}"
