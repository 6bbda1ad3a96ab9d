"""The page, in Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from rnn_nlp.runtime.folder import ModelFolder
from tests import toy

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
expect.set_options(timeout=90_000)
MARKUP = "<b>hi</b>"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    own = tmp_path_factory.mktemp("own") / "<i>mine"
    model = ModelFolder.open(toy.ROOT / "tests/golden/sentiment_v1")
    model.manifest.settings["labels"] = [f"{MARKUP} {label}" for label in ("neg", "pos")]
    model.write(own)
    server = toy.start("demo", "--model", own, "--port", toy.free_port())
    with server, sync_playwright() as playwright:
        try:
            address = next(line for line in server.stderr if "Open" in line).split()[1]
            assert address.startswith("http://127.0.0.1:")
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.outside = []
            page.route(
                lambda url: not url.startswith(address),
                lambda route: page.outside.append(route.request.url) or route.abort(),
            )
            page.goto(address)
            yield page
        finally:
            server.kill()


def use(page, tab, box, text, button):
    page.get_by_role("tab", name=tab).click()
    page.get_by_label(box).fill(text)
    page.get_by_role("button", name=button, exact=True).click()
    return page.get_by_role("tabpanel").filter(visible=True)


def test_an_own_model_weighs_words_and_its_markup_stays_text(page):
    panel = use(page, "Sentiment", "Text to label", f"the cat {MARKUP} is lovely", "Classify")
    expect(panel.get_by_test_id("label-output-value")).to_have_text(f"{MARKUP} pos")
    expect(panel).to_contain_text(re.compile(r"lovely\s*\+\d"))
    assert page.locator("b, i").count() == 0


def test_translation_shows_its_attention(page):
    panel = use(page, "Translation", "Text to translate", "Where is the station?", "Translate")
    expect(panel.get_by_label("Translation", exact=True)).to_have_value("Wo ist der Bahnhof?")
    expect(panel.locator("img[src*='.png']")).to_be_visible()


def test_generation_continues_the_prompt_and_a_long_one_is_refused(page):
    panel = use(page, "Generation", "Prompt", f"{MARKUP} The", "Generate")
    expect(panel.get_by_label("Generated text")).to_have_value(re.compile(r"</b> The[\s\S]{80}"))
    use(page, "Generation", "Prompt", "a" * 20_001, "Generate")
    expect(page.get_by_text("20,000 characters")).to_be_visible()


def test_tags_are_highlighted_and_markup_stays_text(page):
    panel = use(page, "Tagging", "Text to tag", f"We flew to Oslo today. {MARKUP}", "Tag")
    expect(panel).to_contain_text(re.compile(rf"Oslo\s*LOC[\s\S]*{MARKUP}"))
    assert page.locator("b").count() == 0


def test_the_keyboard_suggests_as_one_types(page):
    use(page, "Keyboard", "Type here", "see you tom", "tomorrow")
    expect(page.get_by_label("Type here")).to_have_value("see you tomorrow ")


def test_diagnostics_are_read_and_drawn_and_nothing_left_the_machine(page):
    panel = use(page, "Diagnostics", "Text for a trained model", "", "Diagnose")
    expect(panel.get_by_label("Reading")).to_have_value(re.compile("vanishing"))
    expect(panel.locator("img[src*='.png']")).to_be_visible()
    assert page.outside == []
