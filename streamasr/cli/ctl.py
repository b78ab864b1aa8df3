from argparse import Namespace

import msgspec

from streamasr.client import Client

RELOAD_SECONDS = 120


def run(arguments: Namespace) -> None:
    timeout = {"timeout": RELOAD_SECONDS} if arguments.action == "reload" else {}
    settings = arguments.settings()
    answer = Client("", settings.control, key=settings.key, **timeout).command(arguments.action)
    if arguments.json:
        print(msgspec.json.encode(answer).decode())
    elif arguments.action == "status":
        for key, value in answer.items():
            if key != "ok":
                print(f"{key}: {round(value, 1) if isinstance(value, float) else value}")
