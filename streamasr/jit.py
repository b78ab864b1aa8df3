"""How every kernel is compiled, and where its machine code is kept.

A kernel's code holds the kernels that it calls, and the constants and named tuples that it imports, but numba
watches only the kernel's own file. So the cached files are named after all the source that the kernel's module imports.
"""

import ctypes
import platform
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import xxhash
from numba import config, njit
from numba.core import caching, codegen

from streamasr.store import spare_cache

HERE = Path(__file__)
IMPORT = re.compile(rb"^ *(?:lazy )?(?:from|import) streamasr\b([\w.]*)", re.MULTILINE)
ARM_FEATURES = {"+dotprod": (16, 1 << 20), "+i8mm": (26, 1 << 13)}
"""Where Linux reports each: HWCAP_ASIMDDP in AT_HWCAP, and HWCAP2_I8MM in AT_HWCAP2."""


@cache
def source(path: Path) -> bytes:
    return path.read_bytes()


@cache
def imported(path: Path) -> set[Path]:
    """Return our files that this one imports. A package stands for all that it holds."""
    names = [HERE.parent.joinpath(*name.decode().split(".")) for name in IMPORT.findall(source(path))]
    return {file for name in names for file in (name.rglob("*.py") if name.is_dir() else [name.with_suffix(".py")])}


def sources(path: Path) -> set[Path]:
    """Return the files that can shape the kernels of this one. What this module imports cannot."""
    found = {path, HERE}
    while more := set().union(*map(imported, found - {HERE})) - found:
        found |= more
    return found


@cache
def edition(path: Path) -> str:
    return xxhash.xxh3_64_hexdigest(b"".join(map(source, sorted(sources(path)))))


class SpareLocator(caching.InTreeCacheLocator):
    """The last resort, where both the package and the home folder are read-only."""

    def get_cache_path(self) -> str:
        return str(spare_cache() / "kernels" / self.get_suitable_cache_subpath(self._py_file))


class KernelFiles(caching.CompileResultCacheImpl):
    _locator_classes = [*caching.CacheImpl._locator_classes, SpareLocator]  # noqa: RUF012

    def __init__(self, function: Callable) -> None:
        self.path = Path(function.__code__.co_filename)
        super().__init__(function)

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        """An old index must not even be opened: it is a pickle, and may name classes that are gone."""
        return f"{super().get_filename_base(fullname, abiflags)}.{edition(self.path)}"


class KernelCache(caching.FunctionCache):
    _impl_class = KernelFiles

    def save_overload(self, sig: Any, data: Any) -> None:
        """Other editions are deleted. A full disk costs only the time to compile again."""
        with suppress(OSError):
            for file in Path(self.cache_path).glob(f"{self._impl.path.stem}.*.nb[ic]"):
                if edition(self._impl.path) not in file.name:
                    file.unlink(missing_ok=True)
            super().save_overload(sig, data)


def jit(**options: Any) -> Callable[[Callable], Any]:
    """Return a decorator like `njit(cache=True, **options)`. With nowhere to write, each process compiles anew."""

    def decorate(function: Callable) -> Any:
        dispatcher = njit(**options)(function)
        with suppress(RuntimeError):  # numba's word for having found no folder.
            dispatcher._cache = KernelCache(function)
        return dispatcher

    return decorate


def trial(function: Callable) -> Any:
    """Compile a function that is only tried out, and keep nothing of it."""
    return njit(function)


def list_dot_products(settings: Any) -> None:
    """On Arm Linux, LLVM passes over the dot products. Unless the user has chosen a processor, add them to the
    features that numba reads once, as the first kernel is defined."""
    chosen = settings.CPU_NAME is not None or settings.CPU_FEATURES is not None
    if sys.platform == "linux" and platform.machine() == "aarch64" and not chosen:
        found = [name for name, (entry, bit) in ARM_FEATURES.items() if ctypes.CDLL(None).getauxval(entry) & bit]
        if found:
            settings.CPU_FEATURES = ",".join([codegen.get_host_cpu_features(), *found]).lstrip(",")


list_dot_products(config)
