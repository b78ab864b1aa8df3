import pytest

from streamasr.protocol import Word
from streamasr.recognition.hallucinations import is_hallucination


@pytest.mark.parametrize(
    ("text", "confidence", "peak", "dropped"),
    [
        ("um mm", 0.2, 1, True),
        ("okay", 1, 0.5, True),
        ("and", 0.2, 1, True),
        ("no", 0.4, 1, False),
        ("zorvanik", 0.2, 1, False),
        ("a faint sentence", 1, 0.5, False),
    ],
)
def test_only_hums_and_faint_scraps_are_dropped(text, confidence, peak, dropped):
    assert is_hallucination([Word(word, 0, 0, confidence) for word in text.split()], peak) == dropped
