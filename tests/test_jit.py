"""Kernels are cached, never stale, and run where nothing can be written. Each test works on a copy of the package."""

import os
import re
import shutil
import subprocess
import sys

import grimp
import pytest

from streamasr import jit
from tests.support import needs

PACKAGE = jit.HERE.parent
FILES = {
    "constant": "STEP = 1\n",
    "record": "from collections import namedtuple\nPair = namedtuple('Pair', 'a b')\n",
    "callee": (
        "from streamasr.constant import STEP\nfrom streamasr.jit import jit\n"
        "@jit()\ndef step(x):\n    return x + STEP\n"
    ),
    "caller": (
        "from streamasr.callee import step\nfrom streamasr.jit import jit\nfrom streamasr.record import Pair\n"
        "@jit()\ndef first(pair):\n    return step(pair.a)\n"
    ),
}
SCRIPT = "from streamasr.caller import *; print(first(Pair(10, 20)), len(first.stats.cache_hits))"


@pytest.fixture
def site(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "site/streamasr", ignore=shutil.ignore_patterns("__pycache__"))
    for name, text in FILES.items():
        (tmp_path / f"site/streamasr/{name}.py").write_text(text)
    (tmp_path / "home").mkdir()
    (tmp_path / "tmp").mkdir()
    return tmp_path / "site"


@pytest.fixture
def read_only():
    """Take away the right to write in folders, and return what to put before a command so that root obeys."""
    needs("setpriv")
    locked = []

    def lock(*folders):
        locked.extend(folders)
        subprocess.run(["chmod", "-R", "a-w", *folders], check=True)
        return [] if os.getuid() else ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]

    yield lock
    subprocess.run(["chmod", "-R", "u+w", *locked], check=True)


def run(site, script=SCRIPT, prefix=()):
    """Return the kernel's result, and 1 if it came from the cache."""
    variables = {"HOME": str(site.parent / "home"), "TMPDIR": str(site.parent / "tmp"), "PATH": os.environ["PATH"]}
    command = [*prefix, sys.executable, "-B", "-c", script]
    return tuple(map(int, subprocess.check_output(command, cwd=site, env=variables).split()))


def edit(site, name, old, new):
    path = site / f"streamasr/{name}.py"
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("name", "old", "new", "result"),
    [("constant", "1", "2", 12), ("callee", "x +", "x -", 9), ("record", "a b", "b a", 21)],
)
def test_a_change_to_what_a_kernel_imports_is_compiled(site, name, old, new, result):
    assert run(site) == (11, 0)
    files = len(list(site.rglob("*.nb?")))
    edit(site, name, old, new)
    assert run(site) == (result, 0)
    assert len(list(site.rglob("*.nb?"))) == files


def test_a_named_tuple_may_move_to_another_module(site):
    run(site)
    (site / "streamasr/record.py").rename(site / "streamasr/moved.py")
    edit(site, "caller", "record", "moved")
    assert run(site) == (11, 0)


def test_other_changes_compile_nothing(site):
    run(site)
    for name in "settings", "store", "errors":
        edit(site, name, '"""\n', '"""\n\n')
    (site / "streamasr/constant.py").touch()
    assert run(site) == (11, 1)


def test_every_import_of_every_kernel_is_watched():
    graph = grimp.build_graph("streamasr", cache_dir=None)
    for module in graph.find_modules_directly_imported_by("streamasr.jit"):
        graph.remove_import(importer="streamasr.jit", imported=module)

    def path(module):
        return PACKAGE.parent / f"{module.replace('.', '/')}.py"

    makers = "streamasr.jit", "streamasr.nn.kernel", "streamasr.search.compiled"
    users = set().union(*map(graph.find_modules_that_directly_import, makers))
    assert len(users) > 20
    for module in users:
        assert jit.sources(path(module)) >= set(map(path, graph.find_upstream_modules(module) | {module}))


def test_no_kernel_is_compiled_any_other_way():
    assert [path for path in PACKAGE.rglob("*.py") if re.search(r"njit|cache=True", path.read_text())] == [jit.HERE]


def test_a_read_only_package_keeps_its_kernels_in_the_home(site, read_only):
    prefix = read_only(site)
    assert [run(site, prefix=prefix) for _ in range(2)] == [(11, 0), (11, 1)]
    assert list(site.parent.glob("home/**/*.nbi"))


def test_kernels_are_kept_though_the_home_is_read_only_too(site, read_only):
    prefix = read_only(site, site.parent / "home")
    assert [run(site, prefix=prefix) for _ in range(2)] == [(11, 0), (11, 1)]
    assert list(site.parent.glob("tmp/**/*.nbi"))


def test_kernels_run_with_nowhere_to_keep_them(site, read_only):
    elsewhere = site.parent / "elsewhere"
    elsewhere.mkdir()
    (site.parent / f"tmp/streamasr-cache-{os.getuid()}").symlink_to(elsewhere)
    assert run(site, prefix=read_only(site, site.parent / "home")) == (11, 0)
    assert not list(elsewhere.iterdir())


def test_kernels_run_on_a_full_disk(site):
    assert run(site, f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)); {SCRIPT}") == (11, 0)


def test_a_read_only_home_gives_the_models_it_has_and_the_rest_are_converted_once(site, read_only):
    script = "from streamasr.store import mapped; print(*mapped({!r}, 1, lambda: [[{}]])[0])"
    assert run(site, script.format("old", 1)) == (1,)
    prefix = read_only(site, site.parent / "home")
    assert run(site, script.format("old", 2), prefix) == (1,)
    assert [run(site, script.format("new", value), prefix) for value in (3, 4)] == [(3,), (3,)]


def test_no_kernel_is_left_to_compile_while_someone_speaks(recognizer, tmp_path):
    script = """
import sys
from numba.core.dispatcher import Dispatcher
from streamasr.recognition.recognizer import Recognizer
from streamasr.settings import Settings
from tests.support import fed, speech

def ready():
    values = [value for module in list(sys.modules.values()) for value in getattr(module, "__dict__", {}).values()]
    return {(value.__name__, len(value.signatures)) for value in values if issubclass(type(value), Dispatcher)}

stream = Recognizer(Settings(hotwords=sys.argv[1], keywords=sys.argv[1], speakers="auto")).stream()
before = ready()
fed(stream, speech("light", "remind", "paris", pause=0.8))
print(ready() - before)
"""
    (tmp_path / "words.txt").write_text("Petter")
    command = [sys.executable, "-c", script, tmp_path / "words.txt"]
    assert subprocess.check_output(command, cwd=PACKAGE.parent, text=True) == "set()\n"
