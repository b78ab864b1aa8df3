import numpy as np

from streamasr.models.trained.repeats import remembering


def test_only_a_change_of_frames_or_of_the_other_argument_is_computed_again():
    calls = []
    total = remembering(lambda frames, more: calls.append(more) or frames.sum() + more)
    results = [total(np.ones(size), more) for size, more in [(2, 0), (2, 0), (3, 0), (3, 1), (3, 1)]]
    assert (results, calls) == ([2, 2, 3, 4, 4], [0, 0, 1])
