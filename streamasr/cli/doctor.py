from argparse import Namespace

from streamasr.doctor import Doctor
from streamasr.errors import StreamasrError


def run(arguments: Namespace) -> int:
    status = 0
    for name, check in Doctor(arguments.settings()).checks().items():
        try:
            print(f"ok    {name}: {check()}", flush=True)
        except StreamasrError as error:
            print(f"FAIL  {name}: {error}", flush=True)
            status = 1
    return status
