import numpy as np

from streamasr.features.dynamics import stacked
from streamasr.models.trained.repeats import remembering, resuming


def test_only_a_change_of_frames_or_of_the_other_argument_is_computed_again():
    calls = []
    total = remembering(lambda frames, more: calls.append(more) or frames.sum() + more)
    results = [total(np.ones(size), more) for size, more in [(2, 0), (2, 0), (3, 0), (3, 1), (3, 1)]]
    assert (results, calls) == ([2, 2, 3, 4, 4], [0, 0, 1])


def test_frames_that_only_grow_are_encoded_from_near_their_old_end():
    sizes, frames = [], np.arange(30.0)[:, None]
    encode = resuming(lambda frames: sizes.append(len(frames)) or stacked(frames, 2), 2)
    for heard in frames[:3], frames[:20], frames, frames / 2, frames[:10] / 2:
        assert np.array_equal(encode(heard), stacked(heard, 2))
    assert sizes == [3, 20, 14, 30, 10]
