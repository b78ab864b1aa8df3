import platform

import psutil
import pytest

from streamasr.daemon import memory
from tests.support import FIRST, SAYS_FIRST, said, until


def resident_weights():
    return sum(part.rss for part in psutil.Process().memory_maps() if part.path.endswith(".weights"))


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_a_long_pause_gives_the_weights_back_and_no_word_is_lost_after_it(recognizer, monkeypatch):
    monkeypatch.setattr(memory, "TRIM_SECONDS", 0.01)
    monkeypatch.setattr(memory, "REST_SECONDS", 0.05)
    states = ["listening"]
    with memory.tended_memory(lambda: states[-1]):
        assert said(recognizer.transcribe(SAYS_FIRST)) == [FIRST]
        assert resident_weights() > 500e6
        states.append("paused")
        until(lambda: resident_weights() == 0)
        assert said(recognizer.transcribe(SAYS_FIRST)) == [FIRST]
