import sys
from argparse import Namespace

import msgspec

from streamasr.client import Client, Disconnected, Missed
from streamasr.protocol import Event, Final, Gap, Keyword, Partial, Speech, Status, Turn
from streamasr.text.formats.sentences import label


def describe(event: Event) -> str:
    match event:
        case Partial():
            return event.text
        case Final():
            return event.text and label(event.speaker) + event.text
        case Keyword():
            return event.phrase
        case Speech():
            return f"began at {event.start:.2f} s" if event.active else f"ended at {event.end:.2f} s"
        case Turn():
            return f"began at {event.start:.2f} s" if event.active else f"ended: {event.text}"
        case Gap():
            return f"audio from {event.start:.2f} to {event.end:.2f} s was lost ({event.reason})"
        case Status():
            return f"{event.state}, level {event.level_db:.0f} dB, lag {event.lag_ms:.0f} ms"
    return ""


def run(arguments: Namespace) -> None:
    settings = arguments.settings()
    for event in Client(settings.pub, settings.control, key=settings.key).events(
        *arguments.topics, replay=arguments.replay
    ):
        if isinstance(event, Missed):
            print(f"streamasr: {event.count} finals were missed and are no longer in history", file=sys.stderr)
        elif isinstance(event, Disconnected):
            print("streamasr: the daemon is gone; waiting for it", file=sys.stderr)
        elif arguments.json:
            print(msgspec.json.encode(event).decode(), flush=True)
        elif text := describe(event):
            print(text if len(arguments.topics) == 1 else f"{event.topic}: {text}", flush=True)
