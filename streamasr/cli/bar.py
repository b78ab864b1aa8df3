import json
from argparse import Namespace

from streamasr.client import Client
from streamasr.protocol import Status


def run(arguments: Namespace) -> None:
    settings, shown = arguments.settings(), "stopped"

    def show(state: str) -> None:
        text = state.replace("_", " ")
        print(json.dumps({"text": text, "alt": state, "class": state}) if arguments.json else text, flush=True)

    show(shown)
    for event in Client(settings.pub, settings.control, key=settings.key).events("status"):
        state = event.state if isinstance(event, Status) else "stopped"
        if state != shown:
            show(shown := state)
