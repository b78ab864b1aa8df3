import signal
import sys
import threading
from argparse import Namespace
from contextlib import ExitStack, suppress
from functools import partial

from streamasr.client import Client, Disconnected
from streamasr.dictation.desktops import find_desktop
from streamasr.dictation.keys import parse_chord
from streamasr.dictation.session import Session
from streamasr.errors import StreamasrError
from streamasr.protocol import Status
from streamasr.system.screen import notify


def hotkey_moved(client: Client, push_to_talk: bool, down: bool) -> None:
    try:
        if push_to_talk or down:
            client.command(("hold" if down else "pause") if push_to_talk else "toggle")
    except StreamasrError as error:
        notify(str(error))


def daemon_answers(client: Client) -> bool:
    with suppress(StreamasrError):
        return bool(client.command("status"))
    return False


def run(arguments: Namespace) -> None:
    settings = arguments.settings()
    desktop, client = find_desktop(settings), Client(settings.pub, settings.control, key=settings.key)
    session = Session(settings, desktop, client, notify)
    if settings.hotkey:
        desktop.on_hotkey(parse_chord(settings.hotkey), partial(hotkey_moved, client, settings.push_to_talk))
    with ExitStack() as stack:
        own = arguments.own_daemon and not daemon_answers(client)
        if own:
            from streamasr.cli.serve import started  # With a daemon running, dictation loads no model code.

            paused = settings.paused or bool(settings.hotkey)
            daemon = stack.enter_context(started(lambda: arguments.settings().updated({"paused": paused})))
            server = threading.Thread(target=daemon.serve)
            server.start()
            stack.callback(server.join)
            stack.callback(daemon.listener.stop)
        else:
            signal.signal(signal.SIGTERM, lambda *_: sys.exit())
            stack.callback(session.end)
        for event in client.events("speech", "final", "status", *["partial"] * settings.live, replay=own):
            session.handle(event)
            if own and (isinstance(event, Disconnected) or (isinstance(event, Status) and event.state == "stopped")):
                break
