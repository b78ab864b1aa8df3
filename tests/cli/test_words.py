from concurrent.futures import ThreadPoolExecutor

import pytest

from streamasr.cli.main import main
from streamasr.language.own_words import add_words, own_entries, words_path


@pytest.fixture
def words(capsys):
    def run(*arguments):
        status = main(["words", *arguments])
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


def write(text):
    words_path().parent.mkdir(exist_ok=True)
    words_path().write_bytes(text.encode())


def test_names_are_added_listed_and_removed(words):
    assert words("list") == ""
    words("add", "okonjo", "Siobhán = shivon: 2", "Smith, John", "C#")
    words("add", "Okonjo", "Siobhán")
    assert words("list").splitlines() == ["Okonjo", "Siobhán = shivon: 2", "Smith, John", "C#"]
    words("remove", "SIOBHÁN", "C#")
    assert words("list").splitlines() == ["Okonjo", "Smith, John"]
    assert words_path().stat().st_mode & 0o077 == 0


def test_the_users_own_lines_are_kept(words):
    write("\ufeff# Work\r\nphrase\tweight\r\nAda\t2\r\n\r\n# Home\r\nOtto")
    words("add", "Okonjo")
    words("remove", "Ada")
    assert words_path().read_text() == "# Work\nphrase\tweight\n\n# Home\nOtto\nOkonjo\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add"], "one or more names"),
        (["add", "Fine", "# hash"], "not one name"),
        (["add", "two\nlines"], "not one name"),
        (["add", "?!"], "nothing to say"),
        (["add", "Heavy: 99"], "weight 99"),
        (["add", "x" * 600], "500 characters"),
        (["remove", "Ada", "Otto"], "'Otto' is not in"),
    ],
    ids=range(7),
)
def test_a_mistake_is_named_and_changes_nothing(words, arguments, cause):
    write("Ada\n")
    assert cause in words(*arguments)
    assert words_path().read_text() == "Ada\n"


def test_words_that_are_added_at_the_same_time_are_all_kept():
    names = [f"Name{letter}" for letter in "abcdefgh"]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_words, ([name] for name in names)))
    assert sorted(entry.written for entry in own_entries()) == names
