import sys
from argparse import Namespace

from streamasr.cli.signals import stop_on_signal
from streamasr.daemon.server import Daemon


def run(arguments: Namespace) -> None:
    with Daemon(arguments.settings) as daemon:
        stop_on_signal(daemon.listener.stop)
        print("streamasr: events on {pub}, commands on {control}".format(**daemon.endpoints), file=sys.stderr)
        daemon.serve()
