import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamasr.audio.ring import Lost, Ring


def ramp(start, count):
    return np.arange(start, start + count, dtype=np.float32)[:, None] * np.float32([0.5, 1.5])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(1, 100), min_size=1, max_size=30))
def test_every_frame_is_read_in_its_place_or_reported_lost(sizes):
    ring = Ring(rate=10, channels=2, start=0, seconds=10)

    def write():
        for start, size in zip(np.cumsum([0, *sizes]), sizes, strict=False):
            ring.write(ramp(start, size))
        ring.close()

    threading.Thread(target=write).start()
    position, lost = 0, False
    for item in ring:
        if isinstance(item, Lost):
            position, lost = position + round(item.seconds * 10), True
        else:
            assert item.tolist() == list(range(position, position + item.size))
            position += item.size
    assert position == sum(sizes)
    assert not lost or sum(sizes) > 100


def test_a_mark_comes_after_the_audio_written_before_it():
    ring = Ring(rate=100, channels=2, start=0)
    ring.write(ramp(0, 3))
    ring.mark(print)
    ring.write(ramp(3, 2))
    ring.close()
    assert [item if callable(item) else item.tolist() for item in ring] == [[0, 1, 2], print, [3, 4]]


@pytest.mark.parametrize("level", [0, 0.01])
def test_a_idle_wait_outlasts_steady_sound_and_ends_with_a_louder_one(level):
    ring, rng = Ring(rate=16_000, channels=1, start=0), np.random.default_rng(0)
    for _ in range(500):
        ring.write(rng.normal(0, level, (320, 1)))
    reader = iter(ring)
    while ring.backlog:
        next(reader)
    waiter = threading.Thread(target=ring.wait_idle, args=[1.0])
    waiter.start()
    waiter.join(1.2)
    ring.write(rng.normal(0, level, (320, 1)))
    waiter.join(0.2)
    assert waiter.is_alive()
    ring.write(rng.normal(0, 0.05, (320, 1)))
    waiter.join(2)
    assert not waiter.is_alive()
