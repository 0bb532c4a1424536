"""The lessons as a student meets them. This needs `chromium` on the PATH."""

import re
import shutil

import pytest

from bandit_agents.teaching.classroom import originals
from tests.support import COMMAND
from tests.teaching import lesson_server

pytestmark = pytest.mark.slow

PATIENCE = 600_000  # milliseconds: a first run compiles, perhaps beside other tests
#: The sentence under each lesson's first plot.
RESULTS = {
    1: "The optimal rule wins",
    2: "Under weak regret",
    3: "Take-turns averages",
    4: "% of the time ended",
}


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    program = shutil.which("chromium")
    assert program, "These tests need chromium on the PATH."
    expect.set_options(timeout=60_000)
    only_local = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=[only_local])
        yield chromium
        chromium.close()


def open_page(browser, address):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.set_default_timeout(PATIENCE)
    page.goto(address)
    text(page, "The answer to the guess").wait_for()  # the last cell has run
    return page


def text(page, words):
    return page.locator(".markdown .paragraph", has_text=words).first


def move_a_slider(page, number):
    from playwright.sync_api import expect

    sentence, plot = text(page, RESULTS[number]), page.locator(".output-area img").first
    words, picture = sentence.inner_text(), plot.get_attribute("src")
    page.get_by_role("slider").first.press("End" if number == 4 else "Home")
    expect(plot).not_to_have_attribute("src", picture)
    expect(sentence).not_to_have_text(words, use_inner_text=True)
    assert re.search(r"\d\.\d{3}", sentence.inner_text()) is None
    # The plot is large, and fits on the screen with its slider and its sentence.
    expect(plot).to_have_css("width", re.compile(r"^(9|1\d)\d\d\b"))
    page.get_by_role("slider").first.evaluate("slider => slider.scrollIntoView()")
    expect(plot).to_be_in_viewport(ratio=1)
    expect(sentence).to_be_in_viewport(ratio=1)


def assert_no_warning(page):
    printed = page.locator(".console-output-area").all_inner_texts()
    assert [words for words in printed if words and not words.startswith("Compiling")] == []
    assert not re.search("Warning|Error|Traceback", page.locator("#App").inner_text())
    assert page.locator(".cm-editor:visible").count() == 1  # the exercise, and no faint code


@pytest.mark.parametrize("number", RESULTS)
def test_a_lesson_is_live_when_fresh_and_after_a_restart(number, browser, tmp_path):
    for _ in ("fresh", "restarted"):
        with lesson_server(COMMAND, tmp_path, number) as url, open_page(browser, url) as page:
            move_a_slider(page, number)
            assert_no_warning(page)


def test_an_edit_is_tested_kept_and_the_students_own(browser, tmp_path):
    from playwright.sync_api import expect

    (original,) = originals(1)
    clean = original.read_bytes()
    never_finishes = "class MyAgent:\n    def act(self, observation):\n        return 1"
    with lesson_server(COMMAND, tmp_path, 1) as address, open_page(browser, address) as page:
        page.get_by_role("radio").first.click()
        text(page, "You guessed never").wait_for()
        page.get_by_role("button", name="Test my agent").click()
        text(page, "for your agent, over 500 games").wait_for()

        page.locator(".cm-content:visible").click()
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(never_finishes)
        page.keyboard.press("ControlOrMeta+Enter")
        expect(text(page, "for your agent, over 500 games")).to_be_hidden()
        page.get_by_role("button", name="Test my agent").click()
        text(page, "did not finish, so it has no score").wait_for()

        page.get_by_role("slider").last.press("Home")
        expect(text(page, "as on the slider")).to_have_text(re.compile("^Good means at least 80%"))
        assert_no_warning(page)
        page.wait_for_timeout(3000)  # marimo saves a second after the last change
    with lesson_server(COMMAND, tmp_path, 1) as address, open_page(browser, address) as page:
        expect(page.locator(".cm-content:visible")).to_contain_text("return 1")
    assert original.read_bytes() == clean


def test_training_shows_a_bar_and_then_both_learners(browser, tmp_path):
    with lesson_server(COMMAND, tmp_path, 4) as address, open_page(browser, address) as page:
        page.get_by_role("switch").first.click()
        text(page, "Your PPO has far sight, scaling, large batches.").wait_for()
        page.get_by_role("button", name="Train both").click()
        page.locator("marimo-progress").get_by_text("Training Your PPO").wait_for()
        text(page, re.compile("seconds of computing and Plain PPO")).wait_for()
        finding = text(page, "times as fast").inner_text()
        assert float(re.search(r"([\d.]+) times as fast", finding)[1]) > 1.5  # from large batches
        assert page.locator(".output-area img").count() == 2
        assert_no_warning(page)
