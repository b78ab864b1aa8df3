"""Damaged input to each parser that we wrote, in a process of its own: a crash in a kernel would end it."""

import subprocess
import sys

from tools.endurance.fuzz import TARGETS


def test_damaged_input_is_used_or_refused_within_bounds_of_time_and_memory():
    command = [sys.executable, "-m", "tools.endurance", "fuzz", "--rounds", "40"]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    assert [line.partition(":")[0] for line in lines] == list(TARGETS)
    assert all(line.endswith("faults: []") and " 0 refused" not in line for line in lines), lines
