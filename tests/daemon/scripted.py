"""For tests of the captions page: a daemon that also publishes what it is told, and a link that can die."""

import os
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from streamasr.addresses import host_and_port
from streamasr.protocol import Final, Gap, Partial, Word
from tests.support import STREAMASR, ServingDaemon

SERVE = """
import sys, threading, msgspec
from streamasr.cli.main import main
from streamasr.daemon.publisher import Publisher
from streamasr.protocol import Final, Gap, Partial

def publish(publisher):
    for line in open(sys.argv[1], "rb"):
        publisher.publish(msgspec.json.decode(line, type=Final | Gap | Partial))

def begin(publisher, *arguments, begin=Publisher.__init__):
    begin(publisher, *arguments)
    threading.Thread(target=publish, args=[publisher], daemon=True).start()

Publisher.__init__ = begin
sys.exit(main(sys.argv[2:]))
"""


def words_of(text):
    """An underscore is a word with nothing written."""
    return [Word(written.lower(), 0, 1, 1, written.strip("_")) for written in text.split()]


def final(text, joined=(), **fields):
    return Final(1, "endpoint", 0, 1, text, words_of(text), continues=bool(joined), joined=list(joined), **fields)


def partial(text, stable, joined=(), **fields):
    return Partial(1, words_of(text), stable, text, 0, 1, list(joined), **fields)


class ScriptedDaemon(ServingDaemon):
    """A whole daemon, with the model that loads fastest. Its microphone hears what it is told."""

    def __init__(self, folder, *flags):
        super().__init__(folder, "--model=sphinx", "--input=-", *flags)
        self._pipe = Path(folder, "script")
        self._command[: len(STREAMASR)] = sys.executable, "-c", SERVE, self._pipe

    def __enter__(self):
        os.mkfifo(self._pipe)
        super().__enter__()
        self._script = self._pipe.open("wb")
        self._pipe.unlink()
        return self

    def __exit__(self, *_):
        self._script.close()
        super().__exit__()

    def publishes(self, *events: str | Final | Gap | Partial):
        for event in events:
            self._script.write(msgspec.json.encode(final(event) if isinstance(event, str) else event) + b"\n")
        self._script.flush()


class Link:
    """Passes connections on to `address`. Those that exist while it is dead carry nothing more, and are not closed."""

    def __init__(self, address):
        self._target, self._server = host_and_port(address), socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._server.getsockname()[1]}"
        self._sockets, self._dead = [self._server], threading.Event()
        threading.Thread(target=self._accept, daemon=True).start()

    def die(self):
        self._dead.set()

    def recover(self):
        self._dead = threading.Event()

    def close(self):
        for one in self._sockets:
            with suppress(OSError), one:
                one.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = self._server.accept()[0], socket.create_connection(self._target)
                self._sockets += ends
                for pair in ends, ends[::-1]:
                    threading.Thread(target=self._carry, args=[*pair, self._dead], daemon=True).start()

    def _carry(self, source, sink, dead):
        with suppress(OSError):
            while (data := source.recv(1 << 16)) and not dead.is_set():
                sink.sendall(data)
            if not dead.is_set():
                sink.shutdown(socket.SHUT_WR)
