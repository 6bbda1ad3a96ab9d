"""The exported file in Chromium, with LiteRT.js."""

import json
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

import rnn_nlp
from tests import toy

pytestmark = pytest.mark.skipif(
    not (shutil.which("chromium") and shutil.which("npm")), reason="needs chromium and npm on PATH"
)


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web") / "export"
    (folder.parent / "few.txt").write_text("How are you today?\n")
    rnn_nlp.export_model("keyboard_en", folder, data=folder.parent / "few.txt")
    return folder


@pytest.fixture(scope="module")
def page(export):
    example = toy.ROOT / "examples" / "web-keyboard"
    if not (example / "node_modules").exists():
        subprocess.run([shutil.which("npm"), "ci"], cwd=example, check=True)
    options = ["--model", export, "--site", export.parent / "site", "--port", "0"]
    server = subprocess.Popen(
        ["node", example / "serve.js", *options], stdout=subprocess.PIPE, text=True
    )
    with server, sync_playwright() as playwright:
        try:
            address = server.stdout.readline().split()[1]
            assert address.startswith("http://127.0.0.1:")
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(address)
            page.wait_for_selector("#strip button")
        finally:
            # From here on, the page is on its own.
            server.kill()
        yield page


def test_the_browser_reproduces_the_test_vectors(page, export):
    vectors = json.loads((export / "test_vectors.json").read_bytes())
    assert len(vectors) > 5
    for vector in vectors:
        found = page.evaluate("text => suggest(text)", vector["text"])
        assert (found["ids"], found["best"]) == (vector["ids"], vector["output_ids"])


def test_keys_suggestions_and_sending_work_and_markup_stays_text(page):
    for key in ["s", "e", "e", "space", "y", "o", "u", "space", "t", "o", "m", "x", "⌫"]:
        page.click(f'#keys button[value="{key}"]')
    page.get_by_role("button", name="tomorrow", exact=True).click()
    expect(page.locator("#field")).to_have_value("See you tomorrow ")
    page.keyboard.type("<b>hi</b>\n")
    expect(page.locator("#messages p")).to_have_text("See you tomorrow <b>hi</b>")
