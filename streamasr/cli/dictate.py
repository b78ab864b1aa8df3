import signal
import sys
import threading
from argparse import Namespace
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

from streamasr.cli.ctl import RELOAD_SECONDS
from streamasr.cli.options import LIVE
from streamasr.client import Client, Disconnected, Lease
from streamasr.dictation.desktops import find_desktop
from streamasr.dictation.keys import parse_chord
from streamasr.dictation.link import needs, under_lease
from streamasr.dictation.session import Session
from streamasr.errors import StreamasrError
from streamasr.protocol import Status
from streamasr.settings import FILES, Settings
from streamasr.system.screen import notify
lazy from streamasr.cli.serve import started  # With a daemon running, dictation loads no model code.


def hotkey_moved(lease: Lease, push_to_talk: bool, down: bool) -> None:
    try:
        if push_to_talk or down:
            lease.command(("hold" if down else "pause") if push_to_talk else "toggle")
    except StreamasrError as error:
        notify(str(error))


def daemon_answers(client: Client) -> bool:
    with suppress(StreamasrError):
        return bool(client.command("status"))
    return False


def tell(message: str) -> None:
    print(f"streamasr: {message}", file=sys.stderr)


def how_to_begin(settings: Settings, status: Status) -> str:
    speak = f'say "{settings.wake}" and speak' if settings.wake else "speak"
    if settings.hotkey:
        return f"Click in a window, {'hold' if settings.push_to_talk else 'press'} {settings.hotkey} and {speak}"
    if settings.paused or status.state in ("paused", "asleep"):
        return f"Run `streamasr ctl resume`, then click in a window and {speak}"
    return f"Click in a window and {speak}"


def asked_of_the_daemon(arguments: Namespace, settings: Settings) -> dict[str, Any]:
    """Return the settings of recognition that were given by flag or by --config. The daemon has its own folder."""
    usual = Settings() if arguments.config else settings
    names = [*LIVE, "track", "replacements"]
    asked = [name for name in names if name in arguments.flags or getattr(settings, name) != getattr(usual, name)]
    values = {name: getattr(settings, name) for name in asked}
    return values | {name: str(Path(file).absolute()) for name, file in values.items() if name in FILES and file}


def run(arguments: Namespace) -> None:
    settings = arguments.settings()
    desktop, client = find_desktop(settings), Client(settings.pub, settings.control, key=settings.key)
    paused, needed = settings.paused or bool(settings.hotkey), needs(settings)
    with ExitStack() as stack:
        lease = stack.enter_context(Lease(client))
        session = Session(settings, desktop, lease, notify)
        if settings.hotkey:
            desktop.on_hotkey(parse_chord(settings.hotkey), partial(hotkey_moved, lease, settings.push_to_talk))
        running = daemon_answers(client)
        own = arguments.own_daemon and not running
        if not running:
            tell("loading the model" if own else "waiting for a daemon")
        events = client.events("speech", "final", "status", *["partial"] * settings.live, replay=own)
        if own:
            daemon = stack.enter_context(started(lambda: arguments.settings().updated({"paused": paused} | needed)))
            server = threading.Thread(target=daemon.serve)
            server.start()
            stack.callback(server.join)
            stack.callback(daemon.listener.stop)
        else:
            signal.signal(signal.SIGTERM, lambda *_: sys.exit())
            # The daemon may take long to compile what it is asked for. No later command may hold up the typing so.
            start = stack.enter_context(Lease(Client(settings.pub, settings.control, RELOAD_SECONDS, settings.key)))
            events = under_lease(events, start, asked_of_the_daemon(arguments, settings) | needed, paused)
        ready = False
        for event in events:
            if not ready and isinstance(event, Status) and event.state not in ("loading", "stopped"):
                ready = True
                tell(f"ready. {how_to_begin(settings, event)}. Ctrl-C stops.")
            session.handle(event)
            if own and (isinstance(event, Disconnected) or (isinstance(event, Status) and event.state == "stopped")):
                break
