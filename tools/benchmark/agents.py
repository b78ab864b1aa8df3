"""What a voice agent needs: commands that are obeyed only as they were said, and turns."""

import random
from itertools import pairwise

import numpy as np

from streamasr.audio.files import read_audio
from streamasr.evaluation.manifest import read_times
from streamasr.protocol import Final, Turn
from streamasr.recognition.recognizer import Recognizer
from streamasr.settings import Settings
from streamasr.units import RATE
from tools.benchmark.own_words import EXAMPLES, clips_of
from tools.benchmark.session import feed_live
from tools.benchmark.voices import VOICES, say

ROOMS, DOORS = ["kitchen", "bedroom", "hall", "living room"], ["front", "back", "garage"]
NEGATED = ["don't {}", "never {}", "do not {}", "please don't {}", "you can't {}", "no need to {}"]
QUESTIONED = ["did you {}?", "should I {}?", "why {}?", "can she {}?", "how do I {}?", "when do we {}?"]
EXTENDED = ["{} later", "{} tomorrow", "{} if it rains", "{} again", "{}, no wait", "{} too", "I {}"]
NEAR = {
    **{"kitchen": ["chicken", "garden"], "bedroom": ["bathroom", "boardroom"], "hall": ["wall", "small"]},
    **{"living": ["dining", "sitting"], "light": ["fan", "night light"], "on": ["up", "down"], "off": ["up", "over"]},
    **{"lock": ["unlock", "block"], "open": ["reopen"], "close": ["clean"], "door": ["drawer", "gate"]},
    **{"fifteen": ["fifty"], "nineteen": ["ninety"], "thirty": ["thirteen"], "forty": ["fourteen"]},
    **{"sixty": ["sixteen"], "five": ["nine"], "ten": ["two"], "minutes": ["seconds", "hours"], "set": ["reset"]},
}


def command(rng):
    return rng.choice(
        [
            f"{rng.choice(['turn', 'switch'])} {rng.choice(['on', 'off'])} the {rng.choice(ROOMS)} light",
            f"{rng.choice(['lock', 'open', 'close'])} the {rng.choice(DOORS)} door",
            f"set a timer for {rng.choice(['five', 'ten', 'fifteen', 'nineteen', 'thirty', 'forty', 'sixty'])} minutes",
        ]
    )


def near_miss(rng, words):
    at = rng.choice([at for at, word in enumerate(words) if word in NEAR])
    return " ".join([*words[:at], rng.choice(NEAR[words[at]]), *words[at + 1 :]])


def utterances(count, seed):
    """Yield texts, each with whether it is a command: `count` that are not, of four kinds, and a quarter as many."""
    rng = random.Random(seed)
    for number in range(count + count // 4):
        text, kind = command(rng), number % 5
        text = rng.choice([NEGATED, QUESTIONED, EXTENDED][kind]).format(text) if kind < 3 else text
        yield near_miss(rng, text.split()) if kind == 3 else text, kind == 4


def rejection(options):
    """Commands, and sentences much like them, in three synthetic voices. Seed 0 served for tuning."""
    recognizer, voices = Recognizer(Settings(grammar=str(EXAMPLES / "home.gram"), threads=1)), list(VOICES)
    obeyed, missed = [], []
    for number, (text, is_command) in enumerate(utterances(200, seed=1)):
        audio = np.pad(say(text if text.endswith("?") else f"{text}.", voices[number % 3]), RATE // 2)
        heard = " ".join(final.text for final in recognizer.transcribe(audio))
        obeyed += [(text, heard)] * (bool(heard) and not is_command)
        missed += [(text, heard)] * (is_command and heard != text)
    yield f"accepted, of 200 that are no commands: {len(obeyed)} {obeyed}"
    yield f"of 50 commands, wrong: {len(missed)} {missed}"


def pause_of(audio):
    """Return a second of the audio's own quietest tenth, to and fro."""
    quietest = min(audio[: audio.size // 1600 * 1600].reshape(-1, 1600), key=np.std)
    return np.concatenate([quietest, quietest[::-1]] * 5)


def with_a_pause(audio, at):
    return np.insert(audio, at, pause_of(audio))


def hesitations(options):
    """Turns that end at a pause of 1 s, put after a random word at which the whole clip has no closing mark."""
    recognizer, rng = Recognizer(Settings(threads=1, latency_budget=60_000)), random.Random(0)
    for name in ("other", "punctuated"):
        ended, times = [], options.speech / name / "words.tsv"
        aligned = read_times(times) if times.exists() else {}
        for clip in clips_of(options, name):
            audio = read_audio(clip.path)[: 12 * RATE]
            words = [word for final in recognizer.transcribe(audio) for word in final.words]
            places = [b.start for a, b in pairwise(words[1:-1]) if a.written[-1:] not in ".?!"]
            if places:
                at = rng.choice(places)
                at = min(
                    (word.end for word in aligned.get(clip.path.resolve(), [])),
                    key=lambda end: abs(end - at),
                    default=at,
                )
                stream, paused = recognizer.stream(), with_a_pause(audio, round(at * RATE))[: round((at + 1.4) * RATE)]
                events = feed_live(stream, paused, partials=False)
                ended.append(any(isinstance(e, Turn) and not e.active and stream.seconds > at for e in events))
        yield f"turns of {name} ended at the pause: {np.mean(ended):.1%} of {len(ended)}"


def false_turns(options):
    recognizer = Recognizer(Settings(threads=1, latency_budget=60_000))
    for clip in clips_of(options, "noise"):
        events = list(feed_live(stream := recognizer.stream(), read_audio(clip.path))) + stream.flush()
        found = [event for event in events if isinstance(event, Turn) or (isinstance(event, Final) and event.text)]
        yield f"turns and finals in {clip.path.stem}: {found}"
