"""Calls the functions of `onnx_worker`, in an environment that uv makes for it."""

import pickle
import subprocess
from functools import cache
from pathlib import Path

from uv import find_uv_bin


@cache
def worker():
    command = [find_uv_bin(), "run", "--quiet", "--script", Path(__file__).with_name("onnx_worker.py")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def call(name, *arguments):
    pickle.dump((name, arguments), worker().stdin)
    worker().stdin.flush()
    return pickle.load(worker().stdout)
