import pytest

from streamasr.errors import StreamasrError
from streamasr.evaluation.manifest import read_manifest
from streamasr.evaluation.scoring import word_errors


@pytest.mark.parametrize(
    "table",
    [
        'path\ttext\na.wav\t"Yes," she said\n',
        '\ufeffMy clips\r\n\r\nText;Path;\r\n"""Yes,"" she said";a.wav;\r\n;;\r\n',
        '"path","text"\n"a.wav", """Yes,"" she said"',
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, table):
    (tmp_path / "a.wav").touch()
    (tmp_path / "m").write_bytes(table.encode())
    assert [clip[:2] for clip in read_manifest(tmp_path / "m")] == [(tmp_path / "a.wav", '"Yes," she said')]


@pytest.mark.parametrize(
    ("table", "message"),
    [("a.wav,yes", "no header"), ("path,text\nb.wav,yes", "line 2.*b.wav"), ("path,text\na.wav,yes, no", "3 cells")],
)
def test_a_bad_manifest_is_explained(tmp_path, table, message):
    (tmp_path / "a.wav").touch()
    (tmp_path / "m").write_text(table)
    with pytest.raises(StreamasrError, match=message):
        read_manifest(tmp_path / "m")


def test_errors_are_pooled_after_normalising():
    errors = word_errors(["Mr. Hale has 20 colours.", "red fox"], ["mister hale has twenty colors", "bed fox too"])
    assert errors == (7, 1, 0, 1)
    assert errors.percent == pytest.approx(200 / 7)


def test_a_cell_may_hold_a_line_break_and_a_text_an_open_quote(tmp_path):
    (tmp_path / "a.wav").touch()
    (tmp_path / "m").write_text('path\ttext\na.wav\t"lights\non"\na.wav\t"Well\na.wav\tno"')
    assert [clip.text for clip in read_manifest(tmp_path / "m")] == ["lights on", '"Well', 'no"']
