"""Real windows: a terminal that runs `cat` on a raw line, so that a file gets every key it is sent."""

import os
import subprocess
import time
from contextlib import ExitStack

import pytest

from tests.support import needs, until

RECORDER = "sh", "-c", 'stty raw -echo; exec cat > "$0"'


class Window:
    def __init__(self, path):
        self.path = path
        until(path.exists)

    @property
    def keys(self):
        return self.path.read_bytes().decode(errors="replace")

    @property
    def text(self):
        text = ""
        for key in self.keys:
            text = text[:-1] if key in "\b\x7f" else text + key.replace("\r", "\n")
        return text

    def shows(self, text, seconds=20):
        deadline = time.monotonic() + seconds
        while self.text != text and time.monotonic() < deadline:
            time.sleep(0.05)
        assert self.text == text


@pytest.fixture
def spawn():
    with ExitStack() as stack:

        def start(*command, stderr=subprocess.DEVNULL, **options):
            process = stack.enter_context(subprocess.Popen(command, stderr=stderr, **options))
            stack.callback(process.terminate)
            return process

        yield start


@pytest.fixture(autouse=True)
def no_real_desktop(runtime, monkeypatch):
    """Keep each test away from the user's portals and input method."""
    for name in "DBUS_SESSION_BUS_ADDRESS", "IBUS_ADDRESS", "IBUS_ADDRESS_FILE", "SWAYSOCK":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(runtime))


@pytest.fixture
def x_display(spawn, monkeypatch):
    needs("Xvfb")
    server = spawn("Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", stdout=subprocess.PIPE)
    monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
    return os.environ["DISPLAY"]


@pytest.fixture
def xterm(x_display, spawn, runtime, monkeypatch):
    """Open windows on a display of our own. Each takes the focus, and pastes on ctrl+v."""
    needs("xterm", "xdotool", "xclip", "setxkbmap")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)

    def open_window(name="first"):
        paste = "*VT100.translations: #override Ctrl<Key>v: insert-selection(CLIPBOARD)"
        spawn("xterm", "-T", name, "-xrm", paste, "-e", *RECORDER, runtime / name)
        window = Window(runtime / name)
        subprocess.run(["xdotool", "search", "--sync", "--onlyvisible", "--name", name, "windowfocus"], check=True)
        return window

    return open_window


def start_sway(spawn, runtime, monkeypatch, **backend):
    """Return a function that opens windows under sway, which refuses to run as root."""
    needs("sway", "foot", "wtype", "wl-copy", "setpriv")
    home = runtime / "sway"
    home.mkdir()
    unprivileged = []
    if os.geteuid() == 0:
        runtime.chmod(0o711)
        os.chown(home, 65534, 65534)
        unprivileged = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    headless = {"WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman", "WLR_LIBINPUT_NO_DEVICES": "1"}
    (home / "config").write_text("xwayland disable\n")
    environment = {"PATH": os.defpath, "XDG_RUNTIME_DIR": str(home), **headless, **backend}
    spawn(*unprivileged, "sway", "-c", home / "config", env=environment)
    monkeypatch.setenv("SWAYSOCK", str(until(lambda: next(home.glob("sway-ipc*"), None))))
    monkeypatch.setenv("WAYLAND_DISPLAY", str(until(lambda: next(home.glob("wayland-?"), None))))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")

    def open_window(name="first"):
        spawn("foot", "--title", name, *RECORDER, runtime / name)
        until(lambda: f'"name": "{name}"'.encode() in subprocess.check_output(["swaymsg", "-t", "get_tree"]))
        return Window(runtime / name)

    return open_window


@pytest.fixture
def foot(spawn, runtime, monkeypatch):
    return start_sway(spawn, runtime, monkeypatch)


@pytest.fixture
def program(runtime, monkeypatch):
    """Put a shell script first on the path. Return the file in which it notes its arguments."""
    (runtime / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{runtime}/bin{os.pathsep}{os.environ['PATH']}")

    def write(name, body):
        (runtime / "bin" / name).write_text(f'#!/bin/sh\necho "$@" >> {runtime}/{name}.calls\n{body}\n')
        (runtime / "bin" / name).chmod(0o700)
        return runtime / f"{name}.calls"

    return write


@pytest.fixture
def keyboard_with(x_display, spawn, runtime, monkeypatch, program):
    """Start a compositor on which wtype fails, as on GNOME. Its keyboard is Xvfb's, with the layouts given."""

    def start(layouts, variants=""):
        needs("setxkbmap")
        subprocess.run(["setxkbmap", layouts, "-variant", variants], check=True)  # sway takes its modifiers from there.
        backend = {"WLR_BACKENDS": "x11", "DISPLAY": x_display}
        backend |= {"XKB_DEFAULT_LAYOUT": layouts, "XKB_DEFAULT_VARIANT": variants}
        open_window = start_sway(spawn, runtime, monkeypatch, **backend)
        program("wtype", "echo Compositor does not support the virtual keyboard protocol >&2; exit 1")
        return open_window

    return start


@pytest.fixture(params=["xterm", "foot"])
def terminal(request):
    return request.getfixturevalue(request.param)
