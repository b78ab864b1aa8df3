"""Damage, timestamps, tracks and channels, against FFmpeg's command line."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from streamasr.audio.files import SAMPLE, read_audio, read_blocks, read_timed
from streamasr.audio.ring import Lost
from streamasr.errors import StreamasrError
from streamasr.units import RATE

PICTURE = "-f", "lavfi", "-i", "color=size=32x32:rate=2:duration=15"
SPEECH = read_audio(SAMPLE)


def ffmpeg(*arguments):
    return subprocess.run(["ffmpeg", "-v", "quiet", "-y", *arguments], stdout=subprocess.PIPE, check=True).stdout


def made(path, *options):
    ffmpeg("-i", SAMPLE, "-ar", "48000", *options, path)
    return path


def jump(seconds):
    return "-af", f"asetpts='PTS+gte(T,3.8)*{seconds}/TB'"


def oracle(path):
    options = "-af", "aresample=async=1:first_pts=0:min_hard_comp=0.015", "-ac", "1", "-ar", str(RATE), "-f", "f32le"
    return np.frombuffer(ffmpeg("-i", path, *options, "-"), np.float32)


def read(path):
    warnings = []
    return np.concatenate(list(read_blocks(path, warn=warnings.append))), warnings


def found_at(audio, start):
    """Return the second of `audio` that is most like the sample's from `start`."""
    size = 1 << (audio.size + RATE).bit_length()
    piece = SPEECH[round(start * RATE) :][:RATE]
    return np.fft.irfft(np.fft.rfft(audio, size) * np.fft.rfft(piece, size).conj()).argmax() / RATE


def assert_like(audio, reference):
    assert audio.size / RATE == pytest.approx(reference.size / RATE, abs=0.06)
    for start in 0.5, 6.0:
        assert found_at(audio, start) == pytest.approx(found_at(reference, start), abs=0.04)


def time_in(warning):
    return float(re.search(r" at ([0-9.]+) s", warning)[1])


@pytest.mark.parametrize("suffix", ["mp3", "m4a", "aac", "opus", "ogg", "webm", "ts", "mpg", "flv", "wma", "flac"])
def test_an_undamaged_file_has_ffmpegs_times_and_no_warning(tmp_path, suffix):
    audio, warnings = read(path := made(tmp_path / f"a.{suffix}", "-ar", "44100" if suffix == "flv" else "48000"))
    assert_like(audio, oracle(path))
    assert warnings == []


def test_a_pipe_of_unknown_length_is_not_damaged():
    with subprocess.Popen(["ffmpeg", "-v", "quiet", "-i", SAMPLE, "-f", "wav", "-"], stdout=subprocess.PIPE) as writer:
        audio, warnings = read(Path(f"/dev/fd/{writer.stdout.fileno()}"))
    assert (audio.size, warnings) == (SPEECH.size, [])


@pytest.mark.parametrize("suffix", ["mp3", "m4a", "opus"])
def test_the_encoders_delay_is_taken_off(tmp_path, suffix):
    assert found_at(read_audio(made(tmp_path / f"a.{suffix}")), 6.0) == pytest.approx(6.0, abs=0.001)


@pytest.mark.parametrize("suffix", ["mp3", "m4a", "ac3", "ts", "opus", "flac"])
def test_bad_packets_are_passed_over_and_their_time_is_given(tmp_path, suffix):
    data = bytearray((path := made(tmp_path / f"a.{suffix}")).read_bytes())
    at, size = len(data) * 2 // 5, len(data) // 40
    data[at : at + size] = np.random.default_rng(0).bytes(size)
    path.write_bytes(data)
    audio, warnings = read(path)
    assert_like(audio, oracle(path))
    assert 2 < time_in(warnings[0]) < 5


@pytest.mark.parametrize("suffix", ["mp3", "m4a", "mka", "flac", "wav"])
def test_a_file_with_no_end_gives_what_it_has(tmp_path, suffix):
    data = (path := made(tmp_path / f"a.{suffix}", "-movflags", "faststart")).read_bytes()
    path.write_bytes(data[: len(data) * 2 // 3])
    audio, (warning,) = read(path)
    assert audio.size / RATE == pytest.approx(oracle(path).size / RATE, abs=0.06)
    assert time_in(warning) == pytest.approx(audio.size / RATE, abs=0.2)


@pytest.mark.parametrize("suffix", ["flac", "mp3", "aac", "ac3", "ogg"])
@pytest.mark.parametrize(
    "content", [b"", b"<html>Not found</html>\n" * 99, np.random.default_rng(0).bytes(9999)], ids=len
)
def test_a_file_with_nothing_to_decode_is_an_error(tmp_path, suffix, content):
    (tmp_path / f"bad.{suffix}").write_bytes(content)
    with pytest.raises(StreamasrError, match=f"bad.{suffix}"):
        read_audio(tmp_path / f"bad.{suffix}")


@pytest.mark.parametrize("suffix", ["mkv", "mp4", "ts"])
def test_sound_that_starts_after_the_picture_is_that_late(tmp_path, suffix):
    ffmpeg(*PICTURE, "-itsoffset", "5", "-i", SAMPLE, "-c:v", "mpeg4", "-c:a", "aac", path := tmp_path / f"a.{suffix}")
    audio, warnings = read(path)
    assert (found_at(audio, 0.5), warnings) == (pytest.approx(5.5, abs=0.07), [])


@pytest.mark.parametrize(("suffix", "seconds"), [("mka", 0.5), ("mka", 20), ("m4a", 20), ("ts", 5), ("ts", 20)])
def test_a_jump_forwards_is_followed_as_ffmpeg_does(tmp_path, suffix, seconds):
    path = made(tmp_path / f"a.{suffix}", *jump(seconds))
    assert_like(read_audio(path), oracle(path))


def test_a_few_wrong_timestamps_move_nothing(tmp_path):
    data = bytearray((path := made(tmp_path / "a.mka", "-c:a", "pcm_s16le", "-write_crc32", "0")).read_bytes())
    # A block's header: its id, size and track, then its time in its cluster, in milliseconds.
    block = list(re.finditer(rb"\xa3(?:[\x40-\x7f].|\x20..)\x81(..)\x80", data, re.DOTALL))[10]
    data[slice(*block.span(1))] = (30_000).to_bytes(2, "big")
    path.write_bytes(data)
    assert oracle(path).size > 30 * RATE
    assert_like(read_audio(path), SPEECH)


def test_a_jump_of_a_day_is_not_filled(tmp_path):
    path = made(tmp_path / "a.mka", *jump(86_400))
    assert [item.seconds for item in read_timed(path) if isinstance(item, Lost)] == [pytest.approx(86_400, abs=0.01)]
    audio, warnings = read(path)
    assert audio.size < 610 * RATE and "later times are early" in warnings[-1]


@pytest.mark.parametrize(
    ("first", "second", "rate"),
    [("ts", "ts", 48000), ("opus", "opus", 48000), ("ogg", "ogg", 22050), ("ogg", "opus", 48000)],
)
def test_joined_files_follow_one_another(tmp_path, first, second, rate):
    parts = made(tmp_path / f"a.{first}"), made(tmp_path / f"b.{second}", "-ar", str(rate))
    (path := tmp_path / f"1, 2: both.{first}").write_bytes(b"".join(part.read_bytes() for part in parts))
    audio, split = read_audio(path), oracle(parts[0]).size
    assert_like(audio[:split], oracle(parts[0]))
    assert_like(audio[split:], oracle(parts[1]))


def test_the_default_track_is_used_and_named_whatever_its_tags(tmp_path):
    tones = [part for pitch in (300, 500, 700) for part in ("-f", "lavfi", "-i", f"sine={pitch}:duration=2")]
    tags = "-metadata:s:1", "language=eng", "-metadata:s:1", b"title=caf\xe9", "-metadata", b"title=caf\xe9"
    default = "-disposition:0", "0", "-disposition:1", "default"
    ffmpeg(*tones, "-map", "0", "-map", "1", "-map", "2", *tags, *default, path := tmp_path / "a.mka")
    audio, (warning,) = read(path)
    heard = oracle(path), audio, read_audio(path, 1), read_audio(path, 3)
    assert [abs(np.fft.rfft(one[:RATE])).argmax() for one in heard] == [500, 500, 300, 700]
    assert "track 2" in warning and "2 (eng, caf" in warning
    with pytest.raises(StreamasrError, match="no audio track 4, only 1, 2"):
        read_audio(path, 4)


@pytest.mark.parametrize(
    ("name", "mix"),
    [
        ("a.ac3", "5.1|FC=0.3*c0|FL=c1|FR=c1|BL=c1|BR=c1|LFE=c1"),
        ("a.flac", "7.1|FC=0.3*c0|FL=c1|FR=c1|SL=c1|SR=c1"),
        ("a.opus", "5.1|FC=0.3*c0|FL=c1|FR=c1|BL=c1|BR=c1"),
        ("a.flac", "5.1|FL=c0|FR=c0|LFE=c1"),
        ("a.wav", "2.1|FL=c0|FR=-1*c0|LFE=c1"),
    ],
)
def test_dialogue_survives_the_downmix(tmp_path, name, mix):
    music = "-f", "lavfi", "-i", f"sine=90:sample_rate={RATE}:duration=8"
    graph = f"[0]aresample={RATE}[a];[1]volume=0.4[b];[a][b]join=2:stereo:0.0-FL|1.0-FR,pan={mix}"
    ffmpeg("-i", SAMPLE, *music, "-filter_complex", graph, "-ar", "48000", tmp_path / name)
    audio = read_audio(tmp_path / name)
    start = round(found_at(audio, 0.5) * RATE)
    assert np.corrcoef(audio[start:][: 2 * RATE], SPEECH[RATE // 2 :][: 2 * RATE])[0, 1] > 0.75
    assert audio.std() > 0.15 * SPEECH.std()
