import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import av
import pytest

from streamasr.audio.files import SAMPLE
from tests.support import AUDIO, FIRST, SAYS_FIRST, SECOND, STREAMASR, pcm, quiet, streamasr

pytestmark = pytest.mark.usefixtures("recognizer")


def plain(text):
    return text.lower().strip().rstrip(".")


def test_transcribe_reports_a_bad_file_and_carries_on(tmp_path):
    result = streamasr("transcribe", tmp_path / "missing.wav", SAMPLE, "--format", "json")
    finals = list(map(json.loads, result.stdout.splitlines()))
    assert [(final["file"], plain(final["text"])) for final in finals] == [(str(SAMPLE), FIRST), (str(SAMPLE), SECOND)]
    assert result.returncode == 1
    assert "missing.wav" in result.stderr


@pytest.mark.parametrize("form", ["srt", "vtt"])
def test_ffmpeg_reads_our_subtitles(tmp_path, form):
    streamasr("transcribe", SAMPLE, "--format", form, "--out", tmp_path)
    with av.open(tmp_path / f"sample.{form}") as container:
        cues = [(float(cue.pts * cue.time_base), bytes(cue).decode()) for cue in container.demux() if cue.size]
    assert [plain(" ".join(text.split())) for _, text in cues] == [FIRST, SECOND]
    assert [start for start, _ in cues] == pytest.approx([0.35, 4.6], abs=0.2)


def test_eval_counts_errors(tmp_path):
    (tmp_path / "m.tsv").write_text(f"path\ttext\n{SAMPLE}\t{FIRST.replace('screen', 'wall')} {SECOND}\n")
    assert "WER 5.00% over 20 words" in streamasr("eval", tmp_path / "m.tsv").stdout


def test_listen_gives_a_pipe_each_line_at_once_and_ends_quietly_when_it_closes():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*STREAMASR, "listen", "--input", "-"], bufsize=0, **pipes) as process:
        assert process.stderr.readline().startswith(b"streamasr: ready, listening to ")
        process.stdin.write(pcm(SAYS_FIRST, quiet(1)))
        assert plain(process.stdout.readline().decode()) == FIRST
        process.stdout.close()
        process.stdin.write(pcm(SAYS_FIRST, quiet(1)))
        assert (process.wait(60), process.stderr.read()) == (0, b"")


def test_listen_shows_a_terminal_a_meter_and_dim_tentative_words():
    ours, theirs = pty.openpty()
    environment, screen = os.environ | {"TERM": "xterm", "PYTHONUTF8": "1"}, b""
    with subprocess.Popen([*STREAMASR, "listen", "--input", SAMPLE], stdout=theirs, env=environment):
        os.close(theirs)
        with suppress(OSError):
            while more := os.read(ours, 4096):
                screen += more
    assert "▮" in screen.decode()
    assert "\x1b[2mthese words" in screen.decode()
    assert SECOND in screen.decode().lower()


def test_subscribe_prints_each_line_as_it_comes(serve):
    serve("--input", "-").hears(AUDIO, quiet(1))
    with subprocess.Popen([*STREAMASR, "subscribe", "final", "--json", "--replay"], stdout=subprocess.PIPE) as process:
        try:
            assert [plain(json.loads(process.stdout.readline())["text"]) for _ in range(2)] == [FIRST, SECOND]
        finally:
            process.kill()


def test_ctl_imports_nothing_heavy():
    script = "import sys, streamasr.cli.main, streamasr.cli.ctl; print({'numpy', 'rich', 'asyncio'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
