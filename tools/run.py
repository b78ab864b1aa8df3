"""Sets streamasr up in this checkout, then runs it or its tests.

    python3 tools/run.py listen      any streamasr command, with its options
    python3 tools/run.py test        pytest, with its options
    python3 tools/run.py check       ruff, mypy and import-linter

Python packages go into .venv, at the versions in versions.txt. Missing system packages are installed with the system's
package manager.
"""

import ctypes.util
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
VERSIONS = ROOT / "tools/versions.txt"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PORTAUDIO = {
    "apt-get": ["install", "-y", "libportaudio2"],
    "dnf": ["install", "-y", "portaudio"],
    "zypper": ["install", "-y", "libportaudio2"],
    "pacman": ["-S", "--noconfirm", "portaudio"],
}
TEST_PACKAGES = ["pulseaudio", "pulseaudio-utils", "libasound2-plugins", "systemd", "procps"]
TEST_PACKAGES += ["pocketsphinx-testdata", "chromium", "nginx-light", "libnginx-mod-stream", "ffmpeg", "espeak-ng"]
TEST_PACKAGES += ["xvfb", "xterm", "xdotool", "xclip", "x11-xkb-utils", "sway", "foot", "wtype", "wl-clipboard"]
TEST_PACKAGES += ["ydotool", "dbus-daemon", "ibus", "xdg-desktop-portal-dev"]
TEST_PACKAGES += ["qemu-user", "binutils-aarch64-linux-gnu"]
"""Debian's names. Elsewhere, the tests that need a program are skipped without it."""


def run(*command):
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit(f"set-up failed at: {' '.join(map(str, command))}")


def as_root(manager, *arguments):
    sudo = ["sudo"] if os.geteuid() else []
    if manager == "apt-get":
        run(*sudo, "apt-get", "update", "-qq")
    run(*sudo, "env", "DEBIAN_FRONTEND=noninteractive", manager, *arguments)


def debian_lacks(package):
    return "ok installed" not in subprocess.run(["dpkg", "-s", package], capture_output=True, text=True).stdout


def install_system_packages(testing):
    """sounddevice's wheels for macOS and Windows hold PortAudio already."""
    manager = next(filter(shutil.which, PORTAUDIO), None) if sys.platform == "linux" else None
    if manager and not ctypes.util.find_library("portaudio"):
        as_root(manager, *PORTAUDIO[manager])
    if manager == "apt-get":
        wanted = [] if importlib.util.find_spec("ensurepip") else ["python3-venv"]
        if missing := list(filter(debian_lacks, wanted + TEST_PACKAGES * testing)):
            as_root(manager, "install", "-y", "--no-install-recommends", *missing)


def is_stale():
    """Whether the environment was made by another release of Python."""
    settings = VENV / "pyvenv.cfg"
    return settings.exists() and "version = {}.{}.".format(*sys.version_info) not in settings.read_text()


def install_python_packages(testing):
    stamp = VENV / ("with-tests" if testing else "installed")
    project = (ROOT / "pyproject.toml").read_bytes() + VERSIONS.read_bytes()
    if not (stamp.exists() and stamp.read_bytes() == project):
        run(sys.executable, "-m", "venv", *["--clear"] * is_stale(), VENV)
        run(BIN / "python", "-m", "pip", "install", "-c", VERSIONS, "-e", ".[test]" if testing else ".")
        stamp.write_bytes(project)


def main(command="--help", *arguments):
    if sys.version_info < (3, 15):  # noqa: UP036
        sys.exit("streamasr needs Python 3.15 or later")
    testing = command in ("test", "check")
    install_system_packages(testing)
    install_python_packages(testing)
    if command == "check":
        checks = ["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]
        sys.exit(max(subprocess.call([BIN / tool, *options], cwd=ROOT) for tool, *options in checks))
    if testing:
        os.chdir(ROOT)
    program = [BIN / "python", "-m", *(["pytest"] if testing else ["streamasr", command]), *arguments]
    if os.name == "nt":
        sys.exit(subprocess.call(program))
    os.execv(program[0], program)


if __name__ == "__main__":
    main(*sys.argv[1:])
