import os
import resource
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub.constants import HF_HOME

from streamasr.audio.files import SAMPLE
from streamasr.errors import StreamasrError
from streamasr.models.parakeet.model import DEFAULT, FILES
from streamasr.store import converted, mapped
from tests.support import streamasr, until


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


def test_a_damaged_download_is_named(cache):
    repository = cache / "hub/models--nvidia--parakeet-tdt-0.6b-v3"
    snapshot = repository / "snapshots" / DEFAULT[1]
    snapshot.mkdir(parents=True)
    for name in FILES:
        (snapshot / name).write_text("{")
    script = "from streamasr.models.parakeet.model import prepare; prepare('parakeet')"
    variables = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(cache / "hub")}
    failed = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True, text=True)
    assert failed.stderr.endswith(f"if the download is damaged, delete {repository}\n")


class HubFiles(BaseHTTPRequestHandler):
    """A repository whose main branch moves on after each download, and whose files each hold their commit's name."""

    def do_HEAD(self):
        self.server.requests.append(f"{self.path} {self.headers['User-Agent']}")
        *_, revision, name = self.path.split("/")
        self.commit = f"{self.server.downloads:040}" if revision == "main" else revision
        self.send_response(200)
        for header in {"X-Repo-Commit": self.commit, "ETag": f'"{self.commit}{name}"', "Content-Length": 40}.items():
            self.send_header(*header)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.server.downloads += 1
        if "/resolve/" in self.path:
            self.server.flowing.wait()
        self.wfile.write(self.commit.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    """`hub.download(revision)` starts a process that prints the folder of files a and b."""
    with ThreadingHTTPServer(("127.0.0.1", 0), HubFiles) as server:
        server.requests, server.downloads, server.flowing = [], 0, threading.Event()
        server.flowing.set()
        variables = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path)}
        variables["HF_HUB_ETAG_TIMEOUT"] = "1500000000"  # As mirrors have it.
        script = "from streamasr.store import download; print(download('our/model', {!r}, 'ab'), end='')"
        server.download = lambda revision: subprocess.Popen(
            [sys.executable, "-c", script.format(revision)], env=variables, stdout=subprocess.PIPE, text=True
        )
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_files_come_from_one_commit_though_the_branch_moves(hub):
    folder = Path(hub.download(None).communicate()[0])
    assert (folder / "a").read_text() == (folder / "b").read_text() == folder.name


def test_the_hub_is_asked_for_the_files_and_nothing_else(hub):
    hub.download("1" * 40).communicate()
    assert hub.requests
    assert all(request.startswith("/our/model/resolve/") for request in hub.requests)


def test_a_download_that_was_killed_leaves_nothing_behind_the_next(hub, tmp_path):
    hub.flowing.clear()
    with hub.download("1" * 40) as killed:
        until(lambda: list(tmp_path.rglob("*.incomplete")))
        killed.kill()
    hub.flowing.set()
    assert Path(hub.download("1" * 40).communicate()[0], "a").read_text() == "1" * 40
    assert not list(tmp_path.rglob("*.incomplete"))
