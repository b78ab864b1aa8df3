"""The user's own words, in recognition."""

import pytest

from streamasr.client import Lease
from streamasr.language.favoured import with_favoured
from streamasr.language.hotwords import bonus
from streamasr.language.own_words import add_words, words_path
from streamasr.language.phrases import Phrase
from streamasr.protocol import Final, Open
from streamasr.recognition.setup import build_setup
from streamasr.settings import Settings
from tests.support import fed, of, speech, streamasr, until


def test_they_are_used_by_default_and_one_that_cannot_be_heard_is_left_out(new_stream, caplog):
    add_words(["北京", "ZorVanick"])
    (final,) = of(Final, fed(new_stream(), speech("name")))
    assert final.text == "Please forward the report to ZorVanick before lunch."
    assert "line 3: this model cannot hear that" in caplog.text


def test_no_client_gets_them_nor_anyone_who_declines(recognizer):
    add_words(["ZorVanick"])

    def written(settings, sent=None):
        return build_setup(settings, recognizer.model, sent=sent).rules.tokens(["zorvanick"])[0].text

    assert written(Settings()) == "ZorVanick"
    assert written(Settings(), Open()) == written(Settings(own_words=False)) == "zorvanick"


def test_favoured_phrases_take_nothing_from_the_names():
    names = [Phrase("okonjo", "Okonjo"), Phrase("ada", "Ada", 2.0)]
    together = with_favoured(names, [f"phrase {number}" for number in range(60)], lambda _: "")
    assert [bonus(phrase, len(together)) for phrase in together[:2]] == pytest.approx(
        [bonus(name, 2) for name in names]
    )


def test_a_running_daemon_follows_the_file(serve):
    daemon = serve("--input", "-").reaches("listening")

    def hears():
        count = len(daemon.finals)
        daemon.hears(speech("name"))
        return until(lambda: daemon.finals[count:])[0].text

    assert "ZorVanick" not in hears()
    with Lease(daemon.client) as lease:
        lease.command("reload", settings={"nbest": 2})
        assert streamasr("words", "add", "ZorVanick").returncode == 0
        until(lambda: "ZorVanick" in hears())
    until(lambda: "ZorVanick" in hears() and not daemon.finals[-1].alternatives)
    words_path().write_text("Zorvanick: 99\n")
    assert all("ZorVanick" in hears() for _ in range(2))
    words_path().write_text("ZORVANICK\n")
    until(lambda: "ZORVANICK" in hears())
