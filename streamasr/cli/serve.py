import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from streamasr.cli.signals import stop_on_signal
from streamasr.daemon.server import Daemon
from streamasr.settings import Settings


@contextmanager
def started(read_settings: Callable[[], Settings]) -> Iterator[Daemon]:
    with Daemon(read_settings) as daemon:
        stop_on_signal(daemon.listener.stop)
        print("streamasr: events on {pub}, commands on {control}".format(**daemon.endpoints), file=sys.stderr)
        yield daemon


def run(arguments: Namespace) -> None:
    with started(arguments.settings) as daemon:
        daemon.serve()
