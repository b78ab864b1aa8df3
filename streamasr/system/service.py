"""Starts the daemon at login, through systemd or launchd."""

import os
import plistlib
import re
import socket
import sys
from contextlib import suppress
from pathlib import Path

import platformdirs

from streamasr.errors import StreamasrError
from streamasr.outputs import Outputs
from streamasr.system.programs import ask, run

DAEMON, DICTATION = "streamasr", "streamasr-dictate"
UNITS = {
    DAEMON: """\
[Unit]
Description=streamasr speech recognizer
After=pipewire.service pulseaudio.service

[Service]
Type=notify
ExecStart={command}
# The first start downloads the models.
TimeoutStartSec=infinity
# Long enough for a reload that compiles a large n-gram model.
WatchdogSec=300
Restart=on-failure
RestartSec=3
# A core dump would hold audio.
LimitCORE=0

[Install]
WantedBy=default.target
""",
    DICTATION: """\
[Unit]
Description=streamasr dictation
Wants=streamasr.service
After=streamasr.service graphical-session.target
PartOf=graphical-session.target
# Each start may ask for a permission that the user has just refused.
StartLimitIntervalSec=600
StartLimitBurst=3

[Service]
ExecStart={command}
# Text that could not be typed is printed, and must stay out of the journal.
StandardOutput=null
StandardError=journal
Restart=on-failure
RestartSec=3
LimitCORE=0

[Install]
WantedBy=graphical-session.target
""",
}


def tell_systemd(message: str) -> None:
    """Send one line of sd_notify's protocol, if systemd started us."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link, suppress(OSError):
            link.sendto(message.encode(), socket.MSG_DONTWAIT, re.sub("^@", "\0", address))


def service_file(name: str) -> Path:
    if sys.platform == "darwin":
        return Path.home() / f"Library/LaunchAgents/{name}.plist"
    if sys.platform == "linux":
        return platformdirs.user_config_path("systemd") / f"user/{name}.service"
    raise StreamasrError("services need systemd or launchd; here, start `streamasr dictate` from the Startup folder")


def systemd_unit(name: str, command: list[str]) -> bytes:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%", "$": "$$"})
    return UNITS[name].format(command=" ".join(f'"{word.translate(escapes)}"' for word in command)).encode()


def launchd_agent(name: str, command: list[str]) -> bytes:
    agent = {"Label": name, "ProgramArguments": command, "RunAtLoad": True, "ProcessType": "Interactive"}
    # Standard output is left to vanish, since text that could not be typed is printed there.
    agent["StandardErrorPath"] = str(Path.home() / f"Library/Logs/{name}.log")
    return plistlib.dumps(agent | {"KeepAlive": {"SuccessfulExit": False}})


def install(config: Path | None, dictate: bool, outputs: Outputs) -> list[Path]:
    """Write, enable and start the services, in place of any before. The daemon starts paused."""
    commands = {DAEMON: ["serve", "--paused"]} | ({DICTATION: ["dictate", "--no-own-daemon"]} if dictate else {})
    options = ["--config", str(config.resolve())] if config else []
    describe = launchd_agent if sys.platform == "darwin" else systemd_unit
    wanted = {
        service_file(name): describe(name, [sys.executable, "-m", "streamasr", *arguments, *options])
        for name, arguments in commands.items()
    }
    before, paths = installed(), list(wanted)
    changed = [path for path in {*before, *paths} if path not in before or path.read_bytes() != wanted.get(path)]
    for path in sorted(changed):
        outputs.check(path)  # The user may have edited it.
    for path in paths:
        if path in changed:
            outputs.write(path, wanted[path])
    for path in before:
        if path in wanted:
            stop(path)
        else:
            remove(path)
    try:
        if sys.platform == "darwin":
            run("launchctl", "bootstrap", f"gui/{os.getuid()}", *map(str, paths))
        else:
            run("systemctl", "--user", "enable", *commands)
            run("systemctl", "--user", "start", "--no-block", *commands)
    except StreamasrError as error:
        raise StreamasrError(f"wrote {', '.join(map(str, paths))}, but could not start it: {error}") from error
    return paths


def installed() -> list[Path]:
    return [path for path in map(service_file, (DICTATION, DAEMON)) if path.exists()]


def stop(path: Path) -> None:
    if sys.platform == "darwin":
        ask("launchctl", "bootout", f"gui/{os.getuid()}/{path.stem}")
    else:
        ask("systemctl", "--user", "stop", path.name)


def remove(path: Path) -> None:
    stop(path)
    if sys.platform != "darwin":
        ask("systemctl", "--user", "disable", path.name)
    path.unlink(missing_ok=True)


def uninstall() -> list[Path]:
    paths = installed()
    for path in paths:
        remove(path)
    return paths
