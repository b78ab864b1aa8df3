import sys
from argparse import Namespace
from collections.abc import Callable

from rich.console import Console
from rich.live import Live
from rich.text import Text

from streamasr.cli.signals import stop_on_signal
from streamasr.cli.subscribe import describe
from streamasr.daemon.relay import Relay
from streamasr.protocol import Event, Final, Gap, Keyword, Partial, Status
from streamasr.settings import Settings
lazy from streamasr.recognition.listener import Listener  # A relay loads no model code.

METER_CELLS, METER_FLOOR_DB = 12, -70
TROUBLE = {"no_signal": "no signal from {}: is it muted?", "no_device": "{} is gone; waiting for it"}


def caption(status: Status, partial: Partial | None) -> Text:
    """The level meter, then the stable words, then the tentative ones dimmed."""
    lit = min(METER_CELLS, max(0, round(METER_CELLS * (1 - status.level_db / METER_FLOOR_DB))))
    meter = Text.assemble(("▮" * lit, "green"), ("▯" * (METER_CELLS - lit), "dim"), " ")
    if not partial:
        return meter + Text(TROUBLE.get(status.state, status.state).format(status.device), "dim italic")
    words = [f"{word.word} " for word in partial.words]
    return Text.assemble(meter, *words[: partial.stable], ("".join(words[partial.stable :]), "dim"))


class Display:
    """Finals go to standard output as plain lines, and trouble to standard error."""

    def __init__(self) -> None:
        self.partial: Partial | None = None
        self._state = ""

    def show(self, event: Event) -> None:
        if isinstance(event, Partial):
            self.partial = event
        elif isinstance(event, Final):
            self.partial = None
            if event.text:
                print(describe(event), flush=True)
        elif isinstance(event, Gap | Keyword):
            print(f"{event.topic}: {describe(event)}", file=sys.stderr)
        elif isinstance(event, Status) and event.state != self._state:
            self._state = event.state
            if event.state in TROUBLE and not sys.stdout.isatty():
                print(f"streamasr: {TROUBLE[event.state].format(event.device)}", file=sys.stderr)


def new_listener(arguments: Namespace, settings: Settings, emit: Callable[[Event], None]) -> Listener | Relay:
    if arguments.remote:
        return Relay(settings, arguments.remote, emit, sys.stdout.isatty(), arguments.publish)
    return Listener(settings, emit, sys.stdout.isatty)


def run(arguments: Namespace) -> None:
    display, console = Display(), Console()
    settings = arguments.settings().updated({"paused": False})
    with new_listener(arguments, settings, display.show) as listener:
        stop_on_signal(listener.stop)
        if sys.stdout.isatty():
            console.print("Loading the model.", style="dim")
        # Until the model is loaded, the terminal belongs to the download's progress bars.
        while listener.status().state == "loading" and not listener.wait(0.05):
            pass
        if not listener.wait(0):
            print(f"streamasr: ready, listening to {listener.status().device}. Ctrl-C stops.", file=sys.stderr)
        while not sys.stdout.isatty() and not listener.wait(0.1):
            pass
        if sys.stdout.isatty():
            with Live(console=console, auto_refresh=False, transient=True) as live:
                while not listener.wait(0.03 if display.partial else 0.08):
                    live.update(caption(listener.status(), display.partial), refresh=True)
