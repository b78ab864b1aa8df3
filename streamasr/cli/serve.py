import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from streamasr.cli.signals import stop_on_signal
from streamasr.daemon.server import Daemon
from streamasr.settings import Settings

SWITCH_SECONDS = 0.0005


@contextmanager
def started(read_settings: Callable[[], Settings]) -> Iterator[Daemon]:
    with Daemon(read_settings) as daemon:
        stop_on_signal(daemon.listener.stop)
        print("streamasr: events on {pub}, commands on {control}".format(**daemon.endpoints), file=sys.stderr)
        for name in "streams", "wyoming", "websocket":
            if name in daemon.endpoints:
                print(f"streamasr: {name} on {daemon.endpoints[name]}", file=sys.stderr)
        if "captions" in daemon.endpoints:
            print("streamasr: `streamasr ctl status` gives the link to the captions", file=sys.stderr)
        # A pass takes the interpreter's lock anew for each stage, and must not wait long for a client's thread.
        sys.setswitchinterval(SWITCH_SECONDS)
        yield daemon


def run(arguments: Namespace) -> None:
    with started(arguments.settings) as daemon:
        daemon.serve()
