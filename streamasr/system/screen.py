"""Notifications, and whether the screen is locked."""

import html
import os
import sys

from streamasr.system.programs import ask

LOCKERS = "swaylock|hyprlock|gtklock|waylock|i3lock|slock|xsecurelock|xtrlock"
"""These do not tell logind that the session is locked."""


def notify(message: str) -> None:
    """Show a notification where there is a way to, and otherwise ring the terminal's bell."""
    if sys.platform == "darwin":
        script = "on run argv", 'display notification (item 1 of argv) with title "streamasr"', "end run"
        ask("osascript", *(part for line in script for part in ("-e", line)), "--", message)
    elif not ask("notify-send", "--print-id", "--transient", "--", "streamasr", html.escape(message, quote=False)):
        print("\a" * sys.stderr.isatty(), end="", file=sys.stderr, flush=True)


def is_locked() -> bool:
    """Windows needs no check: its lock screen takes no simulated keys."""
    if sys.platform == "darwin":
        return b'"CGSSessionScreenIsLocked"=Yes' in ask("ioreg", "-n", "Root", "-d1")
    return sys.platform == "linux" and (
        b"yes" in ask("loginctl", "show-session", "auto", "--property=LockedHint")
        or bool(ask("pgrep", "-x", "-u", str(os.getuid()), LOCKERS))
    )
