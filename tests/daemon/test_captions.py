"""The captions page, in Chromium."""

import shutil
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from streamasr.client.remote import RemoteStream
from tests.support import SAYS_FIRST, SAYS_SECOND, ServingDaemon, needs, pcm, quiet


def test_the_captions_page(runtime, free_ports, tmp_path):
    needs("chromium")
    markup = "<img src=x onerror=alert(1)>"
    (runtime / "settings.toml").write_text(f'replacements = {{ computer = "{markup}" }}')
    flags = (
        "--model=sphinx",
        "--input=-",
        f"--config={runtime}/settings.toml",
        f"--websocket=127.0.0.1:{free_ports(1)[0]}",
    )
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--no-proxy-server"]
        ).new_page()
        expect.set_options(timeout=30_000)
        with ServingDaemon(runtime, *flags) as daemon:
            page.goto(daemon.status["captions"])
            expect(page.locator("#state")).to_have_text("listening")
            daemon.hears(quiet(1), SAYS_SECOND, quiet(1))
            expect(page.locator("#finals")).to_contain_text(f"on this {markup} can")
        expect(page.locator("#state")).to_have_text("reconnecting")
        with (
            ServingDaemon(runtime, *flags) as daemon,
            RemoteStream(daemon.local, name="<b>hall</b>", publish=True) as stream,
        ):
            expect(page.locator("#state")).to_have_text("listening")
            stream.feed(pcm(quiet(0.3), SAYS_FIRST[:24_000]))
            expect(page.locator("#partials .name")).to_have_text("<b>hall</b>")
            expect(page.locator(".tentative")).to_have_css("opacity", "0.5")
            assert page.locator("main img, main b").count() == 0
            page.screenshot(path=tmp_path / "captions.png")
            with page.expect_download() as download:
                page.click("#save")
            assert markup in Path(download.value.path()).read_text()
            page.goto(f"{daemon.status['captions']}&transparent")
            expect(page.locator("body")).to_have_css("background-color", "rgba(0, 0, 0, 0)")
