import os
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub.constants import HF_HOME

from streamasr.audio.files import SAMPLE
from streamasr.errors import StreamasrError
from streamasr.store import converted, mapped
from tests.support import streamasr


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path


def test_a_conversion_that_was_killed_is_done_again(cache):
    script = (
        "import os; from streamasr.store import converted, mapped;"
        "converted('m', 1, lambda to: ((to / 'half').touch(), os.kill(os.getpid(), 9)))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    folder = converted("m", 1, lambda to: (to / "whole").touch())
    assert {path.name for path in folder.iterdir()} == {"checksum", "whole"}


def test_two_first_runs_convert_once(cache):
    calls = []
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: converted("m", 1, calls.append), range(4)))) == 1
    assert len(calls) == 1


def test_a_cache_that_cannot_be_written_is_named(cache):
    (cache / "streamasr").touch()
    with pytest.raises(StreamasrError, match=str(cache)):
        converted("m", 1, print)


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-1] + b"\7")])
def test_a_damaged_cache_is_built_again(cache, damage):
    mapped("m", 1, lambda: [np.arange(3), np.ones(2)])
    damage(next(cache.glob("**/00.npy")))
    assert [table.tolist() for table in mapped("m", 1, lambda: [np.arange(3), np.ones(2)])] == [[0, 1, 2], [1, 1]]


def test_a_full_disk_is_one_message_and_leaves_nothing(recognizer, cache):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    failed = streamasr("transcribe", SAMPLE, preexec_fn=limit, env=os.environ | {"HF_HOME": HF_HOME})
    assert failed.stderr.splitlines()[-1].startswith(f"streamasr: cannot store the model in {cache}")
    assert [path.suffix for path in (cache / "streamasr").iterdir()] == [".lock"]


def test_only_the_first_use_needs_the_hub(recognizer, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    assert streamasr("transcribe", SAMPLE, env=offline).returncode == 0
    first_use = streamasr("transcribe", SAMPLE, env=offline | {"XDG_CACHE_HOME": str(tmp_path)})
    assert "cannot be downloaded" in first_use.stderr
    assert "Traceback" not in first_use.stderr
