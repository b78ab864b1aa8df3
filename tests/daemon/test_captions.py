"""The captions page, in Chromium, against whole daemons."""

import io
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from socket import AF_INET
from urllib.parse import urlsplit

import av
import numpy as np
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from streamasr.client.remote import RemoteStream
from streamasr.protocol import Gap
from tests.daemon.scripted import Link, ScriptedDaemon, final, partial
from tests.support import SAYS_FIRST, SAYS_SECOND, needs, pcm, quiet, until

ROOT = Path(__file__).parents[2]
MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"viewport": {"width": 390, "height": 750}, "is_mobile": True, "has_touch": True}
LOST = "[The connection was lost here]"


@pytest.fixture(scope="module")
def browser():
    needs("chromium")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--no-proxy-server"])


@pytest.fixture(scope="module")
def running():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "settings.toml").write_text(f'replacements = {{ computer = "{MARKUP}" }}')
        with ScriptedDaemon(folder, f"--config={folder}/settings.toml") as daemon:
            yield daemon


@pytest.fixture
def daemon(running):
    running.client.command("forget")
    return running


@pytest.fixture
def visit(browser):
    """Open a link. No script may fail, and nothing may be asked of another site."""
    contexts, faults = [], []

    def open_page(link, state="Listening", **options):
        contexts.append(browser.new_context(**options))
        page, site = contexts[-1].new_page(), re.match(r"\w+://[^/]+/", link)[0]
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(site) or faults.append(request.url))
        page.goto(link)
        shows(page, state)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def shows(page, state):
    expect(page.locator("[role=status]")).to_contain_text(state)


def soon_shows(page, state):
    """Within 3 s. Playwright's own waits look only once a second."""
    page.wait_for_function("text => state.textContent.includes(text)", arg=state, polling=20, timeout=3000)


def reads(page, *lines):
    """Wait for these lines, apart from the note that earlier tests' are gone."""
    expect(page.locator("#finals p:visible").filter(has_not_text="Earlier captions")).to_have_text(list(lines))


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    return [line for line in Path(download.value.path()).read_text().splitlines() if "Earlier captions" not in line]


def sentences(count):
    return [f"This is sentence number {number} of a talk that goes on for hours." for number in range(count)]


def test_speech_is_shown_and_stays_text(daemon, visit):
    page = visit(daemon.status["captions"])
    daemon.hears(quiet(1), SAYS_SECOND, quiet(1))
    expect(page.get_by_role("log")).to_contain_text(f"on this {MARKUP} can")
    with RemoteStream(daemon.local, name="<b>hall</b>", publish=True) as stream:
        stream.feed(pcm(quiet(0.3), SAYS_FIRST[:24_000]))
        expect(page.locator("#partials .name")).to_have_text("<b>hall</b>:")
        assert page.locator("main img, main b").count() == 0
        stream.close()
    assert MARKUP in saved(page)[0]


def test_a_late_page_gets_history_once_and_a_reload_loses_nothing(daemon, visit):
    daemon.publishes("One.", "One.", final("Two.", speaker="2"), final("Three.", stream="hall", language="de"))
    page, lines = visit(daemon.status["captions"]), ["One.", "One.", "Speaker 2: Two.", "hall: Three."]
    reads(page, *lines)
    expect(page.locator("[lang=de]")).to_have_text("Three.")
    page.reload()
    daemon.publishes("Four.")
    reads(page, *lines, "Four.")
    assert saved(page) == [*lines, "Four."]


def test_a_sentence_that_goes_on_is_written_as_one_and_read_out_once(daemon, visit):
    page, joined = visit(daemon.status["captions"]), ["costs", "$300,000.", "", "", ""]
    expect(page.get_by_role("log")).to_have_attribute("aria-live", "polite")
    page.evaluate(
        """() => {
            window.added = [];
            const note = (changes) => added.push(...changes.flatMap((change) => [...change.addedNodes]).map(text));
            const text = (node) => node.textContent;
            new MutationObserver(note).observe(finals, { childList: true, subtree: true });
        }"""
    )
    daemon.publishes("It costs 300. _", partial("$1,000. _", 0, joined))
    expect(page.locator("#partials")).to_have_text("$300,000.")
    daemon.publishes(final("$1,000. _", joined), final("Really?", ["", "really?"], speaker="2"))
    reads(page, "It costs $300,000.", "Speaker 2: Really?")
    assert page.evaluate("added") == ["It costs 300.", " $300,000.", "Speaker 2: Really?"]
    assert saved(page) == ["It costs $300,000.", "Speaker 2: Really?"]
    expect(page.locator("#partials")).to_be_empty()


@pytest.mark.parametrize("way", ["wheel", "keys", "touch"])
def test_the_view_stays_where_it_is_put(daemon, visit, way):
    daemon.publishes(*sentences(60))
    page = visit(daemon.status["captions"], **(PHONE if way == "touch" else {}))
    last, back = page.locator("#finals p").last, page.get_by_role("button", name="Back to live")
    expect(last).to_be_in_viewport(ratio=1)
    expect(back).to_be_hidden()
    if way == "wheel":
        page.mouse.wheel(0, -600)
    elif way == "keys":
        page.keyboard.press("PageUp")
    else:
        touch = page.context.new_cdp_session(page)
        for kind, y in ("Start", 100), *(("Move", y) for y in (200, 400, 500, 500)), ("End", 0):
            points = [{"x": 200, "y": y}] if y else []
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    expect(back).to_be_visible()
    until(lambda: page.evaluate("new Promise(done => (top => setTimeout(() => done(top == scrollY), 150))(scrollY))"))
    place = page.evaluate("scrollY")
    daemon.publishes("More.", partial("and more", 1))
    expect(page.locator("#partials")).to_have_text("and more")
    assert page.evaluate("scrollY") == place
    back.click()
    daemon.publishes("The end.")
    expect(last).to_have_text("The end.")
    expect(last).to_be_in_viewport(ratio=1)
    expect(back).to_be_hidden()


def test_thousands_of_sentences_are_all_kept(daemon, visit):
    daemon.publishes(*(lines := sentences(4000)), "The end.")
    page = visit(daemon.status["captions"])
    for _ in range(2):
        page.reload()
        # Each miss of `expect` would describe the whole page, which takes seconds.
        page.wait_for_function(
            """() => finals.lastChild?.textContent == "The end."
                && finals.lastChild.getBoundingClientRect().bottom < innerHeight"""
        )
    assert saved(page) == [*lines, "The end."]


def test_a_reload_with_too_little_storage_keeps_the_newest_and_says_so(daemon, visit):
    page = visit(daemon.status["captions"])
    page.evaluate("sessionStorage.filler = 'x'.repeat(5 * 2 ** 20 - 5000)")
    daemon.publishes(*(lines := sentences(100)))
    expect(page.locator("#finals p").last).to_have_text(lines[-1])
    page.reload()
    expect(page.locator("#finals p").first).to_have_text("[Earlier captions are no longer kept]")
    kept = saved(page)
    assert 10 < len(kept) < 100
    assert kept == lines[-len(kept) :]


def test_the_overlay_is_two_lines_on_black_and_nothing_else(daemon, visit):
    daemon.publishes(*sentences(12), partial(" ".join(sentences(3)), 5))
    page = visit(f"{daemon.status['captions']}&transparent", viewport={"width": 1920, "height": 1080})
    expect(page.locator("#finals p").last).to_be_visible()
    with av.open(io.BytesIO(page.screenshot(omit_background=True))) as picture:
        pixels = next(picture.decode()).to_ndarray(format="rgba")
    covered, lit = pixels[..., 3] > 0, (pixels[..., 3] > 0) & (pixels[..., :3].min(axis=2) > 128)
    assert np.flatnonzero(covered.any(axis=1))[[0, -1]] == pytest.approx([880, 1015], abs=5)
    assert np.count_nonzero(np.diff(lit.any(axis=1))) == 4  # The top and the bottom of each line.
    assert (pixels[..., 3][covered] == 255).mean() > 0.98
    assert pixels[covered][:, :3].mean() < 60


def contrast(page, selector):
    """WCAG's ratio between an element's text and the page."""

    def luminance(selector, name):
        colour = page.locator(selector).last.evaluate(f"element => getComputedStyle(element).{name}")
        levels = np.array(re.findall(r"\d+", colour), float) / 255
        return np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]

    dark, light = sorted([luminance(selector, "color"), luminance("body", "backgroundColor")])
    return (light + 0.05) / (dark + 0.05)


def test_size_and_colours_follow_the_system_and_can_be_chosen(daemon, visit):
    page = visit(daemon.status["captions"], color_scheme="light")
    body, main = page.locator("body"), page.get_by_role("main")
    daemon.publishes(final("Hello.", speaker="1"), partial("and so", 1))
    for media, colour in ({}, "255"), ({"color_scheme": "dark"}, "17"), ({"contrast": "more"}, "0"):
        page.emulate_media(**media)
        expect(body).to_have_css("background-color", f"rgb({colour}, {colour}, {colour})")
        assert min(contrast(page, selector) for selector in ("#finals p", ".name", ".tentative", "#state")) >= 7
    daemon.publishes("And so on.")
    page.get_by_label("Colours").select_option("light")
    page.get_by_role("button", name="larger text").click()
    page.reload()
    expect(body).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(main).to_have_css("font-size", "33.6px")
    page.set_viewport_size({"width": 195, "height": 375})  # A phone at 200% has half as many CSS pixels.
    expect(main).to_have_css("font-size", "33.6px")
    expect(page.get_by_text("And so on.")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 195


def test_a_frozen_daemon_shows_within_three_seconds(daemon, visit):
    page = visit(daemon.status["captions"])
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        soon_shows(page, "No connection")
        expect(page.locator("footer")).to_have_css("background-color", "rgb(170, 0, 0)")
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    shows(page, "Listening")


def test_a_link_that_dies_silently_shows_and_what_was_missed_is_fetched(daemon, visit):
    with closing(Link(daemon.web)) as link:
        page = visit(f"http://{link.address}/#token={daemon.token}")
        daemon.publishes("Before.")
        reads(page, "Before.")
        link.die()
        daemon.publishes("During.")
        soon_shows(page, "No connection")
        link.recover()
        shows(page, "Listening")
        daemon.publishes("After.")
        reads(page, "Before.", LOST, "During.", "After.")


def test_pauses_and_lost_sound_are_shown_and_marked(daemon, visit):
    page = visit(daemon.status["captions"])
    daemon.client.command("pause")
    soon_shows(page, "Paused")
    daemon.client.command("resume")
    soon_shows(page, "Listening")
    daemon.publishes(Gap(1, 4, "overrun"))
    reads(page, "[Paused here]", "[3 s of sound were lost here]")


def test_a_named_stream_has_its_own_state_and_words(daemon, visit):
    page = visit(f"{daemon.status['captions']}&stream=stage", "Waiting for the stream “stage”")
    with ExitStack() as stack:
        daemon.client.command("pause")
        stack.callback(daemon.client.command, "resume")
        stream = stack.enter_context(RemoteStream(daemon.local, name="stage", publish=True))
        stream.feed(pcm(quiet(0.5)))
        soon_shows(page, "Listening")
        daemon.publishes("In the office.", final("On the stage.", stream="stage"))
        reads(page, "On the stage.")
        stream.feed(pcm(quiet(0.1)))
        soon_shows(page, "No sound is arriving")
        stream.close()
    soon_shows(page, "Waiting")


def test_forget_clears_the_page_and_what_it_keeps_for_a_reload(daemon, visit):
    daemon.publishes("A secret.")
    page = visit(daemon.status["captions"])
    page.reload()
    reads(page, "A secret.")
    daemon.client.command("forget")
    expect(page.get_by_role("main")).not_to_contain_text("secret")
    assert "secret" not in page.evaluate("JSON.stringify(sessionStorage)")
    daemon.publishes(final("Public.", ["secret", "public."]))
    reads(page, "Public.")
    assert saved(page) == ["Public."]


def test_a_daemon_on_every_address_gives_a_link_for_other_devices(runtime, visit):
    cards = [address for card in psutil.net_if_addrs().values() for address in card if address.family == AF_INET]
    if not (own := {card.address for card in cards if not card.address.startswith(("127.", "169.254."))}):
        pytest.skip("needs a network address")
    with ScriptedDaemon(runtime, "--websocket=0.0.0.0:0") as daemon:
        links = [daemon.status["captions"], *daemon.status.get("other_captions", "").split()]
        assert {urlsplit(link).hostname for link in links} == own
        visit(links[0])


def test_a_stop_a_new_token_and_a_restart(runtime, free_ports, visit):
    flags = f"--websocket=127.0.0.1:{free_ports(1)[0]}", "--history=0"
    with ScriptedDaemon(runtime, *flags) as daemon:
        page = visit(daemon.status["captions"])
        daemon.publishes("Before.")
        reads(page, "Before.")
        page.reload()
        shows(page, "Listening")
        daemon.client.command("stop")
        soon_shows(page, "stopped")
        daemon.process.wait(20)
    (runtime / "streamasr/keys/token").unlink()
    shows(page, "stopped")
    with ScriptedDaemon(runtime, *flags) as daemon:
        daemon.publishes("Too early.")
        soon_shows(page, "Ask for a new link")
        page.goto(daemon.status["captions"])
        shows(page, "Listening")
        daemon.publishes(final("After.", ["early", "after."]))
        reads(page, "Before.", "[Captions were restarted here]", "[Some captions may be missing here]", "After.")


def test_the_token_may_follow_a_question_mark(daemon, visit):
    page = visit(f"http://{daemon.web}/?token={daemon.token}&size=200")
    assert page.url == f"http://{daemon.web}/#token={daemon.token}&size=200"
    expect(page.get_by_role("main")).to_have_css("font-size", "56px")
    daemon.publishes("A secret.")
    assert "secret" not in visit(f"http://{daemon.web}/", "token is missing").content()


@contextmanager
def nginx(folder, config):
    needs("nginx")
    (folder / "nginx.conf").write_text(config)
    own = f"daemon off; master_process off; pid {folder}/pid;"
    with subprocess.Popen(["nginx", "-c", folder / "nginx.conf", "-e", "stderr", "-g", own]) as process:
        try:
            until((folder / "pid").exists)
            yield
        finally:
            process.kill()


def test_behind_nginx_with_tls(daemon, visit, runtime, free_ports):
    needs("openssl")
    names = "-keyout", runtime / "key.pem", "-out", runtime / "certificate.pem", "-subj", "/CN=localhost"
    curve = "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"
    subprocess.run(["openssl", "req", "-x509", "-nodes", *curve, *names], check=True, capture_output=True)
    config = re.sub(r"# (server \{| +\w.*;|\})\n", r"\1\n", (ROOT / "config/nginx.conf").read_text())
    config = re.sub(r"server \{ listen .*", "", config).replace("/etc/ssl/streamasr", str(runtime))
    front = f"127.0.0.1:{free_ports(1)[0]}"
    with nginx(runtime, config.replace("8443", front).replace("127.0.0.1:2701", daemon.web)):
        page = visit(f"https://{front}/#token={daemon.token}", ignore_https_errors=True)
        daemon.publishes("Over TLS.")
        reads(page, "Over TLS.")
    soon_shows(page, "No connection")


def test_an_http_proxy_may_add_a_path_and_is_blamed_if_it_changes_the_host(daemon, visit, runtime, free_ports):
    front = f"127.0.0.1:{free_ports(1)[0]}"
    passes = f"proxy_pass http://{daemon.web}/; proxy_http_version 1.1;"
    passes += "proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $http_connection;"
    places = f"location /kept/ {{ {passes} proxy_set_header Host $http_host; }} location /changed/ {{ {passes} }}"
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    folders = "".join(f"{kind}_temp_path {runtime}/{kind};" for kind in kinds)
    with nginx(runtime, f"events {{}} http {{ access_log off; {folders} server {{ listen {front}; {places} }} }}"):
        visit(f"http://{front}/kept/#token={daemon.token}")
        visit(f"http://{front}/changed/#token={daemon.token}", "Check its proxy")
