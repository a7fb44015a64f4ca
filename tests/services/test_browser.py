"""The report and the server's page, in one real browser."""

import pytest
from fake_server import FakeRewriter, folder_source, running
from playwright.sync_api import sync_playwright
from sample_run import HELD, SCRIPT, write_run

from tgls.reporting.page import write_report

PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as b:
        yield b


@pytest.fixture
def page(browser):
    with browser.new_page(viewport=PHONE) as page:
        page.set_default_timeout(120_000)
        yield page


def watch(page):
    """Lists that fill with the addresses asked for, and with errors and breaches of the policy."""
    asked, complaints = [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", complaints.append)
    page.on("console", lambda line: "401" in line.text or complaints.append(line.text))
    return asked, complaints


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def check_display(page):
    """The user's markup did nothing, the page fits a phone, and it has both themes."""
    assert page.evaluate("window.ran") is None and page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    for scheme, colour in [("light", "rgb(246, 247, 249)"), ("dark", "rgb(17, 20, 25)")]:
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == colour


def test_the_report_shows_the_users_text_as_text_and_fetches_nothing(page, tmp_path):
    out = tmp_path / "report.html"
    write_report(write_run(tmp_path), out, HELD)
    asked, complaints = watch(page)
    page.goto(out.as_uri())
    assert texts(page, "h1") == ["Held"] and texts(page, "#verdict li") == HELD["reasons"]
    assert texts(page, "#samples .rewrite")[:2] == ["How can I pay?", f"Is {SCRIPT} so bad?"]
    assert texts(page, "#samples ins") == ["can", "so", "a", "Where's"]
    assert texts(page, "#samples .reference") == [SCRIPT]
    assert page.locator("svg polyline").bounding_box()["height"] > 100
    check_display(page)
    assert (asked, complaints) == ([out.as_uri()], [])


def test_the_page_asks_for_the_token_and_marks_the_changed_words(page):
    asked, complaints = watch(page)
    with running(folder_source(FakeRewriter()), "s3cret") as (server, _):
        page.goto(server.url)
        page.wait_for_selector("#token")
        page.fill("#texts", f"How do I use {SCRIPT}?\n\nWhat is {'x' * 200}?")
        page.fill("#n", "2")
        page.click("#send")
        assert page.wait_for_selector("#problem").text_content() == "This server needs its token."

        page.fill("#token", "s3cret")
        page.press("#texts", "Control+Enter")
        page.wait_for_selector(".result")
        assert texts(page, ".rewrite") == [f"How {v} I use {SCRIPT}?" for v in ("can", "should")]
        assert (texts(page, "del"), texts(page, "ins")) == (["do"], ["can", "should"])
        assert texts(page, ".tag") == ["Unchanged: no safe rewrite"]
        assert texts(page, "#versions")[0].startswith("Model v1")
        assert texts(page, "summary") == ["POST /rewrite", "GET /health", "GET /metrics"]
        check_display(page)

        page.fill("#protect", "card, do")
        page.click("#send")
        page.wait_for_selector(".rewrite", state="detached")
        assert len(texts(page, ".tag")) == 2
    assert all(url.startswith(server.url) for url in asked) and complaints == []
