from argparse import Namespace

from streamasr.cli.files import outputs_of
from streamasr.system.service import install, uninstall


def run(arguments: Namespace) -> None:
    if arguments.action == "uninstall":
        print("\n".join(f"Removed {path}" for path in uninstall()) or "No service was installed.")
        return
    arguments.settings()  # A mistake in them is better met here than in a log.
    for path in install(arguments.config, arguments.dictate, outputs_of(arguments)):
        print(f"Installed {path}")
    print("The daemon starts paused. Bind a key to `streamasr ctl toggle`.")
