import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from streamasr import outputs
from streamasr.errors import StreamasrError
from streamasr.keys import admit, admitted
from streamasr.outputs import OutputExists, Outputs


@pytest.fixture(autouse=True)
def old(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old").write_text("old")
    return Path("old")


@pytest.fixture(params=["links", "no links"])
def file_system(request, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    if request.param == "no links":
        monkeypatch.setattr(os, "link", refuse)


@pytest.mark.parametrize("name", ["old", "model/../old", "soft", "hard", "model/weights"])
def test_an_input_is_never_replaced(old, name):
    Path("model").mkdir()
    Path("model/weights").write_text("old")
    Path("soft").symlink_to(old)
    Path("hard").hardlink_to(old)
    with pytest.raises(StreamasrError, match="input"):
        Outputs([old, Path("model")], overwrite=True).write(Path(name), b"new")
    assert Path(name).read_text() == "old"


def test_a_file_that_appears_during_the_writing_is_kept(file_system, monkeypatch):
    write_draft = outputs.write_draft
    monkeypatch.setattr(outputs, "write_draft", lambda *given: (write_draft(*given), Path("new").write_text("theirs")))
    with pytest.raises(OutputExists):
        Outputs().write(Path("new"), b"ours")
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"old": "old", "new": "theirs"}


def test_links_and_modes_are_as_a_plain_write_leaves_them(file_system, old):
    Outputs().write(new := Path("n" * 255), b"new")
    assert (new.read_text(), new.stat().st_mode) == ("new", old.stat().st_mode)
    old.chmod(0o640)
    Path("soft").symlink_to(old)
    Outputs(overwrite=True).write(Path("soft"), b"new")
    assert (Path("soft").is_symlink(), old.read_text(), old.stat().st_mode & 0o777) == (True, "new", 0o640)


def test_a_pipe_is_written_to():
    os.mkfifo("pipe")
    with subprocess.Popen(["cat", "pipe"], stdout=subprocess.PIPE) as reader:
        Outputs().write(Path("pipe"), b"new")
        assert (reader.stdout.read(), Path("pipe").is_fifo()) == (b"new", True)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a kill leaves a draft")
@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9))", 1),
        ("os.fsync = lambda _: os.kill(os.getpid(), 9)", -signal.SIGKILL),
    ],
)
def test_a_full_disk_or_a_kill_leaves_the_old_file_and_no_draft(old, fault, status):
    script = f"import os, pathlib, resource, streamasr.outputs as o; {fault}; "
    script += "o.Outputs(overwrite=True).write(pathlib.Path('old'), bytes(99))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == status
    assert (list(Path().iterdir()), old.read_text()) == ([old], "old")


def test_an_admitted_key_is_not_replaced_by_another_of_its_name():
    admit("kitchen", Path("kitchen.key"))
    admit("hall", Path("hall.key"))
    before = admitted()
    with pytest.raises(StreamasrError, match="revoke it first"):
        admit("kitchen", Path("hall.key"))
    assert admitted() == before
