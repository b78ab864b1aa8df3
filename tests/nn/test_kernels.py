import os
import platform
import subprocess
import sys
import threading

import numpy as np
import pytest
from numpy._core._multiarray_umath import __cpu_features__

from streamasr.models.parakeet.subsampler import Filters, convolve
from streamasr.nn.attention import from_bfloat16, softmax_values, to_bfloat16
from streamasr.nn.layers import silu
from streamasr.nn.products import Linear, linear, matmul, pack
from streamasr.nn.quantise import quantise
from streamasr.nn.reductions import largest, total
from streamasr.nn.thread_pool import ThreadPool
from streamasr.nn.weights import load_weights, save_weights

SHAPES = [(1, 1, 1), (3, 50, 33), (4, 64, 16), (7, 1024, 48), (70, 200, 17)]


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def awkward(inputs):
    """Rows that reach the limits of 16-bit sums when multiplied by themselves or their opposites."""
    rng = np.random.default_rng(0)
    spikes = [normal(8, inputs) * (rng.random((8, inputs)) < share) for share in (0.002, 0.02, 0.5, 1)]
    rows = np.vstack([*spikes, np.ones(inputs), np.sign(normal(4, inputs)), np.zeros(inputs)]).astype(np.float32)
    return np.vstack([rows, -rows])


def exact_product(rows):
    words, _, scales = quantise(rows)
    integers = words[..., :-1].swapaxes(0, 1).copy().view(np.int8).reshape(len(rows), -1).astype(np.int64)
    return integers @ integers.T * np.outer(scales, scales)


@pytest.mark.parametrize(("rows", "inputs", "outputs"), SHAPES)
def test_products_match_numpy(rows, inputs, outputs):
    x, weight, bias = normal(rows, inputs), normal(outputs, inputs, seed=1), normal(outputs, seed=2)
    assert matmul(x, weight.T.copy()) == pytest.approx(x @ weight.T, abs=1e-3)
    assert linear(x, pack(weight, bias)) == pytest.approx(x @ weight.T + bias, abs=0.08 * inputs**0.5)


def test_an_outlier_costs_the_other_inputs_little_precision():
    x, weight = normal(16, 1024), normal(64, 1024, seed=1)
    x[:, 5], weight[:, 5] = 100, 0
    step = 100 / 127  # What it would take to reach the outlier directly.
    assert (linear(x, pack(weight, np.zeros(64))) - x @ weight.T).std() < 0.5 * step * (1024 / 12) ** 0.5


@pytest.mark.parametrize("inputs", [64, 256, 1024])
def test_sixteen_bit_sums_never_overflow(inputs):
    rows = awkward(inputs)
    assert linear(rows, pack(rows, np.zeros(len(rows)))) == pytest.approx(exact_product(rows), rel=1e-5, abs=1e-9)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the code is compiled for an old x86")
def test_a_processor_without_avx2_gets_the_same_sums(tmp_path):
    rows = awkward(256)
    np.save(tmp_path / "x.npy", rows)
    script = (
        "import sys, numpy as np; from streamasr.nn.products import Linear, linear, matmul, pack;"
        "x = np.load(sys.argv[1]);"
        "np.save(sys.argv[1], [linear(x, pack(x, np.zeros(len(x)))), matmul(x, x.T.copy())])"
    )
    old = {"NUMBA_CPU_NAME": "nehalem", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script, tmp_path / "x.npy"], env=os.environ | old, check=True)
    in_bytes, in_floats = np.load(tmp_path / "x.npy")
    assert in_bytes == pytest.approx(exact_product(rows), rel=1e-4, abs=1e-9)
    assert in_floats == pytest.approx(rows @ rows.T, abs=1e-3)


@pytest.mark.skipif(not __cpu_features__.get("AVX2"), reason="the code is compiled for AVX2")
def test_layers_give_the_same_bits_on_another_processor(tmp_path):
    script = (
        "import numpy as np; from streamasr.nn.layers import *; from streamasr.nn.products import pack;"
        "x = np.random.default_rng(0).standard_normal((48, 1024), np.float32);"
        "print(silu(project(x, Projection(Norm(x[0], x[1]), pack(x, x[:, 2])))).tobytes().hex())"
    )
    other = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma", "NUMBA_CACHE_DIR": str(tmp_path)}
    here, there = (subprocess.check_output([sys.executable, "-c", script], env=os.environ | env) for env in ({}, other))
    assert here == there


def test_factors_that_do_not_fit_are_refused():
    with pytest.raises(AssertionError):
        linear(normal(2, 128), pack(normal(16, 64), np.zeros(16)))
    with pytest.raises(AssertionError):
        matmul(normal(2, 3), normal(4, 16))


@pytest.mark.parametrize("size", [1, 15, 16, 17, 1030])
def test_sums_and_maxima_match_numpy(size):
    values = normal(size) - 1
    assert total(values) == pytest.approx(values.sum(dtype=float), rel=1e-5)
    assert (largest(values), largest(values - 9)) == (values.max(), (values - 9).max())


@pytest.mark.parametrize("shape", [(1, 1, 1), (8, 6, 1), (7, 5, 20), (2, 4, 20)])
def test_the_subsampler_convolves_features_and_rectified_channels(shape):
    x, filters = normal(*shape), Filters(normal(3, 3, 20, seed=1), normal(20, seed=2))
    padded = np.pad(x if shape[2] == 1 else x.clip(0), [(1, 1), (1, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (0, 1))[::2, ::2]
    expected = (windows * filters.taps.transpose(2, 0, 1)).sum((3, 4)) + filters.bias
    assert convolve(x, filters) == pytest.approx(expected, abs=1e-5)


def test_activations_match_their_formulas():
    x = np.concatenate([np.linspace(-12, 12, 999), [-1e6, -100, 100, 1e6]])[None].astype(np.float32)
    assert silu(x.copy()) == pytest.approx(x * (1 + np.tanh(x / 2)) / 2, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("offset", [-1000, 0, 1000])
def test_values_are_blended_by_the_softmax_of_any_scores(offset):
    scores, values = 3 * normal(5, 37), normal(37, 24, seed=1)
    memory, out = np.empty((1, 37, 24), np.uint16), np.empty((5, 24), np.float32)
    to_bfloat16(values, 0, memory, 0)
    softmax_values(scores + np.float32(offset), memory[0], out, 0)
    assert from_bfloat16(memory[0]) == pytest.approx(values, rel=2**-8)
    assert out == pytest.approx(np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True) @ values, abs=0.01)


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_a_team_covers_each_row_once_and_passes_errors_on(threads):
    pool = ThreadPool(threads)
    for rows in range(0, 200, 7):
        seen = []
        pool.share(lambda a, b, seen=seen: seen.extend(range(a, b)), rows)
        assert sorted(seen) == list(range(rows))
    with pytest.raises(ZeroDivisionError):
        pool.share(lambda _, end: 1 / (100 - end), 100)


def test_a_stage_is_not_shared_while_another_has_the_other_core(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    pool, pieces, both = ThreadPool(2), [], threading.Barrier(2, timeout=10)
    other = threading.Thread(target=pool.share, args=[lambda *_: (both.wait(), both.wait()), 1])
    other.start()
    both.wait()
    pool.share(lambda *piece: pieces.append(piece), 44)
    both.wait()
    other.join()
    pool.share(lambda *piece: pieces.append(piece), 44)
    assert sorted(pieces) == [(0, 22), (0, 44), (22, 44)]


def test_saved_weights_are_mapped_whole_and_aligned(tmp_path):
    layers = [pack(normal(size, 70), normal(size)) for size in (3, 40)]
    save_weights(layers, tmp_path)
    for saved, loaded in zip(layers, load_weights(tmp_path, list[Linear]), strict=True):
        assert all(map(np.array_equal, saved, loaded, strict=True))
        assert loaded.weights.ctypes.data % 64 == 0 and not loaded.weights.flags.owndata


def test_a_team_works_on_after_the_main_thread_has_ended():
    script = (
        "import threading; from streamasr.nn.thread_pool import ThreadPool; pool = ThreadPool(2);"
        "threading.Thread(target=lambda: (threading.main_thread().join(), pool.share(print, 40))).start()"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["0", "20", "20", "40"]
