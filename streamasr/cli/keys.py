from argparse import Namespace
from pathlib import Path

from streamasr.errors import StreamasrError
from streamasr.keys import admit, admitted, key_folder, listing, token


def run(arguments: Namespace) -> None:
    for name in arguments.names:
        if not arguments.revoke:
            print(f"Wrote {admit(name, Path(f'{name}.key'))}. Move it to the client, and pass it there as --key.")
        elif name in admitted():
            listing(name).unlink()
            print(f"Revoked {name}. A connection that it has open lasts until the daemon restarts.")
        else:
            raise StreamasrError(f"there is no key named '{name}'")
    if not arguments.names:
        token()
        print(f"Admitted: {', '.join(admitted()) or 'nobody'}\nThe WebSocket's token is in {key_folder() / 'token'}")
