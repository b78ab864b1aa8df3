"""Arm Linux gets each dot product exactly when its kernel reports `asimddp` or `i8mm`."""

import platform
import sys
from types import SimpleNamespace

import llvmlite.binding as llvm
import pytest
from numpy._core._multiarray_umath import __cpu_features__

from streamasr import jit
from streamasr.nn.instructions import ArmDot, ArmI8mm, Portable, best_for
from streamasr.nn.multiply import chosen

# AT_HWCAP and AT_HWCAP2 are entries 16 and 26 of the auxiliary vector. The first two have their values under QEMU.
CORTEX_A72, NEOVERSE_N1 = {16: 0x8FB, 26: 0}, {16: 0x119FFB, 26: 0}
WITH_I8MM = NEOVERSE_N1 | {26: 0x2000}


def features_on(monkeypatch, vector, name=None):
    settings = SimpleNamespace(CPU_NAME=name, CPU_FEATURES=None)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "linux")
        patch.setattr(platform, "machine", lambda: "aarch64")
        patch.setattr(jit.ctypes, "CDLL", lambda _: SimpleNamespace(getauxval=vector.get))
        patch.setattr(llvm, "get_host_cpu_features", lambda: llvm.FeatureMap(neon=True, sve=False))
        jit.list_dot_products(settings)
    return settings.CPU_FEATURES


def test_the_dot_product_joins_the_features_that_llvm_lists(monkeypatch):
    features = features_on(monkeypatch, NEOVERSE_N1)
    assert features == "+neon,-sve,+dotprod"
    assert best_for("generic", features) is ArmDot
    assert best_for("generic", "+neon,-sve") is Portable


def test_i8mm_is_preferred_where_it_is_reported(monkeypatch):
    features = features_on(monkeypatch, WITH_I8MM)
    assert features == "+neon,-sve,+dotprod,+i8mm"
    assert best_for("generic", features) is ArmI8mm


def test_an_older_processor_or_one_the_user_names_is_left_alone(monkeypatch):
    assert features_on(monkeypatch, CORTEX_A72) is None
    assert features_on(monkeypatch, NEOVERSE_N1, "generic") is None


@pytest.mark.skipif(platform.machine() != "aarch64", reason="needs Arm Linux")
def test_kernels_are_compiled_for_the_dot_product_where_numpy_finds_it():
    assert (chosen() in (ArmDot, ArmI8mm)) == __cpu_features__["ASIMDDP"]
