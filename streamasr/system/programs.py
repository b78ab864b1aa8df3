"""Runs the desktop's helper programs."""

import subprocess

from streamasr.errors import StreamasrError

TIMEOUT_SECONDS = 30


class ProgramFailed(StreamasrError):
    """It ran to its end, with a status other than 0."""


def run(*command: str, stdin: bytes = b"", forks: bool = False) -> bytes:
    """Return a program's output. Give it private text on `stdin`, since other users can read arguments.

    forks: it leaves a child behind, which would hold a pipe open, so there is no output.
    """
    output = subprocess.DEVNULL if forks else subprocess.PIPE
    try:
        done = subprocess.run(command, input=stdin, stdout=output, stderr=output, timeout=TIMEOUT_SECONDS)
    except FileNotFoundError as error:
        raise StreamasrError(f"{command[0]} is not installed") from error
    except subprocess.TimeoutExpired as error:
        raise StreamasrError(f"{command[0]} did not finish") from error
    if done.returncode:
        cause = (done.stderr or b"").decode(errors="replace").strip() or f"exit status {done.returncode}"
        raise ProgramFailed(f"{command[0]} failed: {cause}")
    return done.stdout or b""


def run_or_nothing(*command: str) -> bytes:
    """For a program that fails when it has nothing to give. One that is missing or hangs is still an error."""
    try:
        return run(*command)
    except ProgramFailed:
        return b""


def ask(*command: str) -> bytes:
    """Return a program's output, or nothing where it is missing or cannot say."""
    try:
        return run(*command)
    except StreamasrError:
        return b""
