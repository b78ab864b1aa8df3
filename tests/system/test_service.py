import plistlib
import socket
import subprocess
import sys

import pytest

from streamasr.doctor import Doctor
from streamasr.errors import StreamasrError
from streamasr.settings import Settings
from streamasr.system.service import launchd_agent
from tests.support import STREAMASR, needs, streamasr

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")


def test_systemd_accepts_the_units_and_uninstall_removes_them(runtime, monkeypatch):
    needs("systemd-analyze")
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS", raising=False)
    config = runtime / '100% "my" $ettings.toml'
    config.touch()
    # No user manager runs in this runtime directory, so the units are written but cannot be started.
    assert "could not start" in streamasr("service", "install", "--dictate", "--config", config).stderr
    units = sorted((runtime / "systemd/user").glob("*.service"))
    verified = subprocess.run(["systemd-analyze", "--user", "verify", *units], capture_output=True, text=True)
    assert (len(units), verified.returncode, verified.stderr) == (2, 0, "")
    assert '"serve" "--paused"' in units[1].read_text()
    streamasr("service", "uninstall")
    assert not any(unit.exists() for unit in units)


def test_an_edited_unit_is_replaced_only_when_asked(runtime, monkeypatch):
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS", raising=False)
    unit = runtime / "systemd/user/streamasr.service"
    unit.parent.mkdir(parents=True)
    unit.write_text("edited")
    assert "--overwrite" in streamasr("service", "install").stderr
    assert unit.read_text() == "edited"
    streamasr("service", "install", "--overwrite")
    assert "ExecStart" in unit.read_text()
    assert "--overwrite" not in streamasr("service", "install").stderr


def test_the_launchd_agent_keeps_arguments_whole():
    assert plistlib.loads(launchd_agent("a", ["x <y>", "&"]))["ProgramArguments"] == ["x <y>", "&"]


def test_launchd_keeps_errors_and_no_text():
    agent = plistlib.loads(launchd_agent("streamasr-dictate", ["x"]))
    assert agent["StandardErrorPath"].endswith("/Library/Logs/streamasr-dictate.log")
    assert "StandardOutPath" not in agent


def test_the_daemon_tells_systemd_and_the_bar_that_it_is_ready(serve, runtime, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(runtime / "notify"))
        systemd.settimeout(60)
        monkeypatch.setenv("NOTIFY_SOCKET", str(runtime / "notify"))
        daemon = serve("--input", "-", "--paused")
        assert systemd.recv(100).split() == [b"READY=1", b"WATCHDOG=1"]
    assert daemon.client.command("status")["state"] == "paused"
    with subprocess.Popen([*STREAMASR, "bar"], stdout=subprocess.PIPE, text=True) as bar:
        lines = [bar.stdout.readline(), bar.stdout.readline()]
        bar.kill()
    assert lines == ["stopped\n", "paused\n"]


def test_the_doctor_finds_a_muted_microphone_and_needs_no_daemon(sound, recognizer):
    report = streamasr("doctor")
    verdicts = {line.split()[1]: line.split()[0] for line in report.stdout.splitlines()}
    assert [verdicts[f"{name}:"] for name in ("device", "level", "model", "daemon")] == ["ok", "FAIL", "ok", "ok"]
    assert "unmute" in report.stdout
    assert report.returncode == 1


def test_the_doctor_still_fails_an_address_that_no_daemon_could_have():
    with pytest.raises(StreamasrError, match="bad endpoint"):
        Doctor(Settings(control="nonsense://x")).daemon()
