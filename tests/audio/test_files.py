import wave

import numpy as np
import pytest

from streamasr.audio.files import read_audio
from streamasr.errors import StreamasrError
from streamasr.units import RATE
from tests.support import SAYS_SECOND, SECOND, encode, pcm, said

TONE = (0.3 * np.sin(2 * np.pi * 440 * np.arange(2 * RATE) / RATE)).astype(np.float32)


@pytest.mark.parametrize(
    ("name", "codec", "rate", "layout"),
    [
        ("a.wav", "pcm_u8", 8000, "mono"),
        ("a.wav", "pcm_mulaw", 8000, "mono"),
        ("a.wav", "pcm_s32le", 192000, "7.1"),
        ("10:30 call.flac", "flac", 44100, "stereo"),
        ("a.mp3", "mp3", 22050, "stereo"),
        ("a.opus", "libopus", 48000, "mono"),
        ("a.m4a", "aac", 48000, "stereo"),
        ("film.mp4", "aac", 44100, "stereo"),
    ],
)
def test_any_format_comes_out_at_the_right_pitch_and_length(tmp_path, name, codec, rate, layout):
    audio = read_audio(encode(tmp_path / name, TONE, codec, rate, layout, video=name.endswith("mp4")))
    assert audio.size == pytest.approx(TONE.size, rel=0.03)
    assert abs(np.fft.rfft(audio[:RATE])).argmax() == 440


@pytest.mark.parametrize("length", [0, 2**31])
def test_a_wav_header_with_the_wrong_length_loses_nothing(tmp_path, length):
    path = encode(tmp_path / "a.wav", TONE)
    data = path.read_bytes()
    at = data.index(b"data") + 4
    path.write_bytes(data[:at] + length.to_bytes(4, "little") + data[at + 4 :])
    assert read_audio(path).size == TONE.size


@pytest.mark.parametrize("content", [None, b"", b"not audio at all"])
def test_an_unreadable_file_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "bad.wav").write_bytes(content)
    with pytest.raises(StreamasrError, match=r"bad\.wav"):
        read_audio(tmp_path / "bad.wav")


@pytest.mark.parametrize("second", [0, -1])
def test_speech_on_one_channel_or_in_opposite_phase_keeps_its_level(tmp_path, second):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes(pcm(np.column_stack([TONE, second * TONE]).ravel()))
    assert read_audio(tmp_path / "a.wav").std() >= TONE.std() * 0.49


@pytest.mark.parametrize(
    ("codec", "rate", "layout"), [("pcm_u8", 8000, "mono"), ("pcm_mulaw", 8000, "mono"), ("pcm_s24le", 192_000, "5.1")]
)
def test_any_format_is_recognised(recognizer, tmp_path, codec, rate, layout):
    assert said(recognizer.transcribe(encode(tmp_path / "a.wav", SAYS_SECOND, codec, rate, layout))) == [SECOND]
