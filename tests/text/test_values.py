"""Whatever values are said, the text has exactly those values, or keeps their words. num2words says them."""

import random
import re
from decimal import Decimal
from itertools import pairwise, product

import pytest
from num2words import num2words

from streamasr.text.rules import Rules, TextSettings
from streamasr.text.tokens import Token
from tests.text.writing import written

SCALES = {"million": 10**6, "billion": 10**9}
CARRIERS = [
    "we counted {} people",
    "it came to {} dollars",
    "prices rose {} percent",
    "the answer is {}.",
    "{} were left",
]
CARRIERS += ["it is {} meters long", "we stopped at {} because of it", "see page {} for more", "they cost {} each"]
PAIRS = ["between {} and {}", "from {} to {}", "{} or {}", "{}, {}", "{} and {}", "{} {}"]


def value(rng):
    digits = rng.randint(1, 9)
    rounded = round(rng.randrange(1, 10**digits), -rng.randrange(digits)) or 1
    return Decimal(rounded) if digits > 3 or rng.random() < 0.8 else rounded + Decimal(rng.randint(1, 9)) / 10


def say(number, language="en"):
    return num2words(number, lang=language).replace(",", "")


def values_in(text):
    found = re.findall(r"(\d[\d,]*(?:[.:-]\d+)*)(?: (million|billion))?", text)
    return [
        Decimal(n.replace(",", "")) * SCALES.get(scale, 1) if re.fullmatch(r"[\d,]+(\.\d+)?", n) else n
        for n, scale in found
    ]


def holds(text, numbers, said):
    """Each number is there in digits or in its own words, and there are no other digits."""
    choices = product([True, False], repeat=len(numbers))
    return any(
        values_in(text) == [number for number, digits in zip(numbers, choice, strict=True) if digits]
        and all(digits or words in text for words, digits in zip(said, choice, strict=True))
        for choice in choices
    )


def test_a_value_is_written_exactly():
    rng = random.Random(0)
    for _ in range(600):
        number = value(rng)
        said = say(number) if rng.random() < 0.5 else say(number).replace(" and ", " ")
        text = written(rng.choice(CARRIERS).format(said))
        assert values_in(text) == [number] or (number < 10 and said in text), said


def test_any_sum_of_money_is_read_back():
    rng = random.Random(0)
    for _ in range(300):
        dollars, cents = rng.randrange(1, 10**6), rng.randrange(1, 100)
        assert written(f"{say(dollars)} dollars and {say(cents)} cents") == f"${dollars:,}.{cents:02}"


def is_said_as(number, said):
    """Whether `said` is a usual way to say one number, which no listener could tell from two: "twenty five"."""

    def bare(text):
        return re.sub(r"\W+", " ", text).replace(" and ", " ").replace("hundred zero", "hundred")

    def ways(number):
        yield from (say(number), f"{say(number // 100)} hundred {say(number % 100)}")
        yield from (f"{say(number // size)} {say(number % size)}" for size in (10, 100))

    if isinstance(number, str):
        return bare(said) == bare(" ".join(map(say, number.split(":"))))
    return bare(said) in map(bare, [*ways(number), *(f"{way} million" for way in ways(number / 10**6))])


def test_two_values_side_by_side_stay_two():
    rng, changed = random.Random(0), 0
    for _ in range(3000):
        numbers, pair = [value(rng), value(rng)], rng.choice(PAIRS)
        said = list(map(say, numbers))
        text = written(rng.choice(CARRIERS).format(pair.format(*said)))
        changed += values_in(text) == numbers
        excused = pair in PAIRS[-2:] and any(is_said_as(one, pair.format(*said)) for one in values_in(text))
        assert holds(text, numbers, said) or excused, (pair.format(*said), text)
    assert changed > 1500


def test_times_years_and_phone_numbers_are_written_exactly():
    rng = random.Random(0)
    for _ in range(300):
        hour, minute, year = rng.randint(1, 12), rng.randint(1, 59), rng.randint(1700, 2099)
        assert written(f"at {say(hour)} {'oh ' * (minute < 10)}{say(minute)}") == f"at {hour}:{minute:02}"
        assert written(f"in {num2words(year, to='year')}") == f"in {year}"
        phone = f"{rng.randint(200, 999)}-{rng.randint(200, 999)}-{rng.randrange(10_000):04}"
        groups = [
            " ".join(rng.choice(["oh", "zero"]) if digit == "0" else say(digit) for digit in group)
            for group in phone.split("-")
        ]
        assert written(f"call {rng.choice([' ', ', ']).join(groups)}") == f"call {phone}"


@pytest.mark.parametrize(
    ("language", "pairs"),
    [
        ("de", ["zwischen {} und {}", "{} bis {}", "{}, {}"]),
        ("fr", ["entre {} et {}", "de {} à {}", "{}, {}"]),
        ("es", ["entre {} y {}", "de {} a {}", "{}, {}"]),
        ("it", ["tra {} e {}", "da {} a {}", "{}, {}"]),
    ],
)
def test_values_in_other_languages(language, pairs):
    rng, changed = random.Random(0), 0
    for _ in range(1000):
        numbers = [int(value(rng)) % 10**6 or 1 for _ in range(2)]
        said = [say(number, language) for number in numbers]
        text = written(rng.choice(pairs).format(*said), language)
        changed += values_in(text) == numbers
        assert holds(text, numbers, said), (said, text)
    assert changed > 400


def test_any_jumble_of_words_is_written_in_order_with_none_lost():
    stock = "a and oh o double one two nine twelve twenty ninety hundred thousand million point dot half thirds second"
    stock += " eighties to or past between at in may of dollars cents pounds percent pm inch b q i com slash 7 x.org"
    rng, rules, verbatim = random.Random(0), Rules(TextSettings(), {}), Rules(TextSettings(drop_fillers=False), {})
    for _ in range(1500):
        said = rng.choices(stock.split(), k=rng.randint(1, 9))
        heard = [
            Token(word, at, at + 1, form=word, mark=rng.choice(["", "", "", "", ",", "."]))
            for at, word in enumerate(said)
        ]
        pause = rng.randrange(len(said))
        stammered = {at for at, pair in enumerate(pairwise(said)) if pair[0] == pair[1] in ("i", "and", "or")}
        for tokens, may_go in (verbatim.apply(heard, pause), set()), (rules.apply(heard, pause), stammered):
            kept = [at for token in tokens for at in range(token.first, token.end) if at not in may_go]
            assert kept == [at for at in range(len(said)) if at not in may_go], said
            assert all(token.form for token in tokens), said
