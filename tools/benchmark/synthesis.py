"""Questions, dates and amounts with their written forms, spoken by Piper."""

import calendar
import random

import numpy as np
from num2words import num2words

from streamasr.units import RATE
from tools.benchmark.voices import say

FRAMES = {
    "money": ["The total comes to|{}.", "Did you really pay|{} for it?", "We still owe them|{}."],
    "date": ["The meeting was moved to|{}.", "Can you send the report by|{}?", "She was born on|{}."],
    "time": ["Does the train leave at|{}?", "Please call me back at|{}."],
    "percent": ["Sales went up by|{} last year.", "Why did the price fall by|{}?"],
    "thing": ["Where did you leave|{}?", "Have you seen|{}?", "Who is going to bring|{}?"],
}


def slot(kind, rng):
    """Return a random value as it is said, and as it is written."""
    if kind == "money":
        dollars, cents = rng.randrange(2, 10 ** rng.randint(1, 4)), rng.choice([0, rng.randrange(2, 100)])
        said = f"{num2words(dollars)} dollars" + f" and {num2words(cents)} cents" * bool(cents)
        return said.replace(",", ""), f"${dollars:,}" + f".{cents:02}" * bool(cents)
    if kind == "date":
        month, day, year = calendar.month_name[rng.randint(1, 12)], rng.randint(1, 28), rng.randint(1950, 2030)
        said, text = f"{month} {num2words(day, to='ordinal')}", f"{month} {num2words(day, to='ordinal_num')}"
        return rng.choice([(said, text), (f"{said} {num2words(year, to='year')}", f"{text}, {year}")])
    if kind == "time":
        hour, minute = rng.randint(1, 12), rng.randrange(10, 60, 5)
        return f"{num2words(hour)} {num2words(minute)}", f"{hour}:{minute}"
    if kind == "percent":
        return f"{num2words(value := rng.randint(2, 99))} percent", f"{value}%"
    return (rng.choice(["the tickets", "my glasses", "the new contract", "our passports", "the camera"]),) * 2


def synthesised(count):
    """Yield audio and text. Every fourth sentence has a second's pause before its value."""
    rng = random.Random(0)
    for number in range(count):
        kind = rng.choice(list(FRAMES))
        frame, (said, text) = rng.choice(FRAMES[kind]), slot(kind, rng)
        parts = frame.format(said).replace("|", " " if number % 4 else ",|").split("|")
        yield np.concatenate([np.pad(say(part), RATE // 2) for part in parts]), frame.format(text).replace("|", " ")
