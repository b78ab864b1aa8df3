import re
import shlex

import pytest

from streamasr.cli.guides import GUIDES
from streamasr.cli.main import parse
from streamasr.protocol import ACTIONS


def help_of(capsys, *command):
    with pytest.raises(SystemExit):
        parse([*command, "--help"])
    return capsys.readouterr().out


@pytest.mark.parametrize("command", GUIDES)
def test_help_opens_with_examples_that_the_parser_takes(capsys, command):
    opening = help_of(capsys, command).splitlines()[:9]
    examples = [line.partition(">")[0] for line in opening if line.startswith("  streamasr ")]
    assert command in [parse(shlex.split(example, comments=True)[1:]).command for example in examples]


@pytest.mark.parametrize(("command", "flag"), [("dictate", "--hotkey CHORD"), ("transcribe", "--format {")])
def test_the_options_that_matter_come_before_the_rest(capsys, command, flag):
    main, _, rest = help_of(capsys, command).partition("\noptions:\n")[2].partition("\n\n")
    assert flag in main
    assert len(re.findall("^  -", main, re.MULTILINE)) <= 12
    assert "--beam" in rest


def test_ctl_explains_each_action(capsys):
    explained = re.findall(r"^  (\w+)  +\w+ \S+", help_of(capsys, "ctl"), re.MULTILINE)
    assert set(ACTIONS) <= set(explained)
