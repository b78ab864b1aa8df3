"""GNOME and Plasma with no screen, each with its own buses, home folder and real portals."""

import os
import re
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import platformdirs
import pytest
from jeepney import DBusAddress

from streamasr.dictation.desktops.portals import remembers_permission
from streamasr.dictation.keys import KEYS, MODIFIERS
from streamasr.system.dbus import Bus
from tests.dictation.conftest import Window
from tests.support import needs, until

SERVICES = "portal.Desktop|PermissionStore|dconf|GlobalShortcutsProvider|kglobalaccel|portal.desktop.{}"
BUS = """<busconfig><type>session</type><listen>unix:path={0}/{1}</listen><servicedir>{0}/{1}.services</servicedir>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""
MENU = "<Menu><Name>Applications</Name><DefaultAppDirs/><Include><All/></Include></Menu>"
"""Through it, KWin finds the desktop entry that lets the portal use its protocols."""
IBUS_PANEL = "/usr/libexec/ibus-ui-gtk3"
WIDTH, HEIGHT = 800, 600
CODES = {name: key.code for name, key in (KEYS | MODIFIERS).items()}


class Session:
    def __init__(self, home, patch):
        setenv = self.setenv = patch.setenv
        for name in "DISPLAY", "SWAYSOCK", "IBUS_ADDRESS", "GTK_IM_MODULE", "QT_IM_MODULE":
            patch.delenv(name, raising=False)
        self.home, self._processes = home, []
        self._log = (home / "log").open("w")
        self.users_cache = str(platformdirs.user_cache_path())
        for name in "HOME", "XDG_RUNTIME_DIR":
            setenv(name, str(home))
        for name in "config", "data", "cache":
            (home / name).mkdir()
            setenv(f"XDG_{name.upper()}_HOME", str(home / name))
        for name, value in {"LC_ALL": "C.UTF-8", "XDG_SESSION_TYPE": "wayland", "NO_AT_BRIDGE": "1"}.items():
            setenv(name, value)
        setenv("XDG_CURRENT_DESKTOP", self.name)
        setenv("WAYLAND_DISPLAY", "wayland-0")
        setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={home}/system")
        setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={home}/session")

    def spawn(self, *command, **options):
        options = {"stdout": self._log, "stderr": self._log, "start_new_session": True} | options
        self._processes.append(subprocess.Popen(command, **options))
        return self._processes[-1]

    def start_buses(self):
        for name in "system", "session":
            (self.home / f"{name}.services").mkdir()
            (self.home / f"{name}.conf").write_text(BUS.format(self.home, name))
        for service in Path("/usr/share/dbus-1/services").iterdir():
            if re.search(SERVICES.format(self.name.lower()), service.name):
                (self.home / "session.services" / service.name).symlink_to(service)
        for name in "system", "session":
            self.spawn("dbus-daemon", "--nofork", f"--config-file={self.home}/{name}.conf")
            until((self.home / name).exists)
        self.bus = Bus()
        self.spawn("pipewire")

    def end(self):
        for process in reversed(self._processes):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        self._log.close()
        print((self.home / "log").read_text())

    def window(self, ibus=True):
        """Open an editor, which takes the focus."""
        name = f"window{len(self._processes)}"
        environment = os.environ | {
            "GDK_BACKEND": "wayland",
            "GTK_IM_MODULE": "wayland" if ibus else "gtk-im-context-simple",
        }
        process = self.spawn(
            "/usr/bin/python3", Path(__file__).with_name("editor.py"), self.home / name, env=environment
        )
        window = Window(self.home / name)
        window.process = process
        time.sleep(1)
        return window

    def allowing(self, action, answer):
        """Return what `action` does, and meanwhile give `answer` to its dialog until that takes it."""
        pool = ThreadPoolExecutor()
        asking = pool.submit(action)
        pool.shutdown(wait=False)
        until(lambda: wait([asking], 3).done or answer(), 40)
        return asking.result()

    def keys(self, *events):
        """Be the user: "+a" presses the key that is A on a US keyboard, "-a" releases it, and a number waits."""
        for event in events:
            if isinstance(event, str):
                self.key(CODES[event[1:]], event[0] == "+")
            time.sleep(0.02 if isinstance(event, str) else event)

    def tap(self, *chords):
        for names in (chord.split("+") for chord in chords):
            self.keys(*(f"+{name}" for name in names), *(f"-{name}" for name in reversed(names)), 0.2)


class Gnome(Session):
    name = "GNOME"

    def start(self, layouts):
        needs("gnome-shell", "ibus-daemon", "pipewire")
        self.start_buses()
        layouts = [layouts[0], *layouts[:0:-1]]  # See next_layout.
        self.set("desktop.input-sources", "sources", str([("xkb", layout) for layout in layouts]))
        self.set("desktop.interface", "enable-animations", "false")
        self.set("mutter", "center-new-windows", "true")
        self.set("shell", "welcome-dialog-last-shown-version", "'999'")
        self.spawn("gnome-shell", "--headless", "--no-x11", "--virtual-monitor", f"{WIDTH}x{HEIGHT}")
        until(lambda: "GNOME Shell started" in (self.home / "log").read_text())
        remote = "org.gnome.Mutter.RemoteDesktop"
        (path,) = self.bus.call(DBusAddress("/org/gnome/Mutter/RemoteDesktop", remote, remote), "CreateSession")
        self._user = DBusAddress(path, remote, f"{remote}.Session")
        self.bus.call(self._user, "Start")
        self.tap("shift", "escape")

    def set(self, schema, key, value):
        subprocess.run(["gsettings", "set", f"org.gnome.{schema}", key, value], check=True)

    def key(self, code, down):
        self.bus.call(self._user, "NotifyKeyboardKeycode", "ub", code, down)

    def click(self, x, y):
        for move in (WIDTH, HEIGHT), (x - WIDTH + 1, y - HEIGHT + 1):
            self.bus.call(self._user, "NotifyPointerMotionRelative", "dd", *move)
            time.sleep(0.2)
        for down in True, False:
            self.bus.call(self._user, "NotifyPointerButton", "ib", 0x110, down)

    def allow_keyboard(self):
        """The switch, and then Share, where GNOME 48 and 43 have them."""
        for place in ((650, 223), (682, 89)) if remembers_permission() else ((580, 240), (602, 189)):
            self.click(*place)

    def allow_hotkey(self):
        self.click(600, 236)

    def next_layout(self):
        """The switcher lists layouts by their last use, so backwards is the way through them all."""
        self.keys("+super", "+shift", "+space", "-space", "-shift", "-super", 1)


class Plasma(Session):
    """KWin runs in a window of Xvfb, whose keyboard and mouse stand for the user's."""

    name = "KDE"

    def start(self, layouts):
        needs("kwin_wayland", "Xvfb", "xdotool", "pipewire", "ibus-daemon")
        if self.ibus and b"enable-wayland-im" not in Path(IBUS_PANEL).read_bytes():
            pytest.skip("needs IBus 1.5.29")
        self.setenv("QT_QPA_PLATFORM", "wayland")
        self.setenv("QT_QUICK_BACKEND", "software")
        self.start_buses()
        (self.home / "config/menus").mkdir()
        (self.home / "config/menus/applications.menu").write_text(MENU)
        names, variants = zip(*(layout.partition("+")[::2] for layout in layouts), strict=True)
        (self.home / "config/kxkbrc").write_text(
            f"[Layout]\nUse=true\nLayoutList={','.join(names)}\nVariantList={','.join(variants)}\n"
        )
        screen = self.spawn(
            "Xvfb",
            "-displayfd",
            "1",
            "-noreset",
            "-r",
            "-nolisten",
            "tcp",
            "-screen",
            "0",
            "1024x768x24",
            stdout=subprocess.PIPE,
        )
        self.display = f":{int(screen.stdout.readline())}"
        environment = {
            name: value for name, value in os.environ.items() if name not in ("WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
        }
        method = ["--inputmethod", f"{IBUS_PANEL} --enable-wayland-im --exec-daemon --daemon-args '--panel disable'"]
        # A copy has no file capabilities, which are not needed here, and which a container may be unable to grant.
        kwin = shutil.copy(shutil.which("kwin_wayland"), self.home)
        self.spawn(kwin, "--x11-display", self.display, "--no-lockscreen", *method * self.ibus, env=environment)
        until(lambda: self.bus.has("org.kde.KWin") and (self.home / "wayland-0").exists())
        time.sleep(2)
        self.click(5, 300)

    def _xdotool(self, *arguments):
        subprocess.run(["xdotool", *arguments], check=True, env=os.environ | {"DISPLAY": self.display})

    def key(self, code, down):
        self._xdotool("keydown" if down else "keyup", f"{code + 8:03}")

    def click(self, x, y):
        self._xdotool("mousemove", str(x), str(y), "click", "1")

    def allow_keyboard(self):
        self.tap("enter")

    allow_hotkey = allow_keyboard

    def next_layout(self):
        self.bus.call(DBusAddress("/Layouts", "org.kde.keyboard", "org.kde.KeyboardLayouts"), "switchToNextLayout")
