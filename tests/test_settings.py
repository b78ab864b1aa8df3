import tomllib
from pathlib import Path

import msgspec
import pytest

from streamasr.errors import StreamasrError
from streamasr.settings import Settings, load_settings

DEFAULTS = Path(__file__).parent.parent / "config/default.toml"


def test_the_commented_defaults_are_the_real_ones():
    assert tomllib.loads(DEFAULTS.read_text()) == msgspec.to_builtins(Settings())


def test_flags_override_the_file_as_notepad_saves_it(tmp_path):
    (tmp_path / "a.toml").write_bytes(b"\xef\xbb\xbfBeam = 9\r\n\r\nlatency-budget = 100\r\n")
    assert load_settings(tmp_path / "a.toml", beam="7") == Settings(beam=7.0, latency_budget=100)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("endpiont = 3", "unknown setting 'endpiont'.*did you mean 'endpoint'"),
        ("threads = 0", "bad value 0 for 'threads'"),
        ("beam = nan", "for 'beam'"),
        ("beam = 1\nBEAM = 2", "set twice"),
        ("\nbeam = wide\n", "line 2"),
        ("beam = " + "[" * 5000, r"a\.toml"),
    ],
    ids=range(6),
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(StreamasrError, match=message):
        load_settings(tmp_path / "a.toml")


def test_settings_made_in_code_are_checked_too():
    with pytest.raises(StreamasrError, match="max_active"):
        Settings(max_active=-1)
