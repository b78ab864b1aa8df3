"""Template matching, against the dtw package and closed forms."""

import dtw
import numpy as np
import pytest

from streamasr.models.trained.warp import Templates, warp


def distances(query, templates, slack=0.0, **options):
    stored = Templates(
        np.concatenate(templates).T.copy(), np.cumsum([0, *map(len, templates)], dtype=np.int32), **options
    )
    return warp(stored, query, np.full_like(query, slack))


def sequences(seed, count=12):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(rng.integers(6, 11), 4)).astype(np.float32) for _ in range(count)]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("pattern", ["symmetric2", "symmetricP1"])
def test_distances_are_the_dtw_packages_and_symmetric(seed, pattern):
    query, *templates = sequences(seed)
    found = distances(query, templates, slope_limited=pattern == "symmetricP1")
    for template, ours in zip(templates, found, strict=True):
        first = np.linalg.norm(query[0] - template[0])  # The package counts the first cell once, and the paper twice.
        assert ours == pytest.approx(
            (dtw.dtw(query, template, step_pattern=pattern).distance + first) / (len(query) + len(template)), 1e-4
        )
        assert ours == pytest.approx(distances(template, [query], slope_limited=pattern == "symmetricP1")[0], 1e-4)


def test_a_constant_distance_and_its_clipping():
    query, templates = np.zeros((4, 1), np.float32), [np.full((n, 1), 3, np.float32) for n in (5, 20)]
    assert distances(query, templates) == pytest.approx([3, 3])
    assert distances(query, templates, slope_limited=True) == pytest.approx([3, np.inf])
    assert distances(query, templates, tolerance=0.5, limit=2.0) == pytest.approx([1.5, 1.5])


@pytest.mark.parametrize("seed", range(5))
def test_perturbed_words_stay_inside_the_interval_distance(seed):
    query, *templates = sequences(seed)
    moved = query + np.random.default_rng(seed).choice(np.float32([-0.2, 0.2]), query.shape)
    assert (
        np.diff(
            [distances(query, templates, -0.2), distances(moved, templates), distances(query, templates, 0.2)], axis=0
        )
        >= 0
    ).all()
