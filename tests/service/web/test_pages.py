"""The pages in Chromium, behind a proxy that serves them under a sub-path."""

import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.pages import UNREADABLE, small

pytestmark = pytest.mark.browser

PAGES = ["", "timeline", "changes", "compare?from=v2.1.215&to=v2.1.219", "rules/frontmatter.fields", "docs"]


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def visit(browser, serve, new_server):
    page, faults, proxy = browser.new_page(), [], new_server()
    page.on("dialog", lambda dialog: faults.append("a script ran") or dialog.dismiss())
    page.on("request", lambda request: request.url.startswith(f"{proxy.url}/sub/") or faults.append(request.url))
    page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    services = []

    def forward(handler, request):
        answer = httpx.get(
            services[0].url + request.path.removeprefix("/sub"), headers={"accept": request.headers["accept"]}
        )
        return answer.status_code, {k: v for k, v in answer.headers.items() if k.startswith("content-")}, answer.content

    def open_(path):
        services.extend([] if services else [serve("--no-checks")])
        proxy.respond = forward
        page.goto(f"{proxy.url}/sub/{path}")
        return page

    yield open_
    page.close()
    assert faults == []


def test_from_todays_rules_to_one_rule_and_its_change(visit):
    page = visit("")
    expect(page.get_by_role("alert")).to_contain_text("No destination is configured")
    assert page.locator("h2").all_inner_texts()[:3] == ["Removed tools", "Background runs", "What a subagent inherits"]
    page.get_by_label("At a version or date").fill("v2.1.218")
    page.keyboard.press("Enter")
    expect(page.locator('[id="nesting.max_depth"] .scalar')).to_have_text("1")
    page.get_by_role("link", name="Nesting depth").click()
    page.get_by_role("link", name="23 Jul 2026").click()
    expect(page.get_by_role("heading", name="Subagents lose TaskOutput and Workflow")).to_be_visible()


def test_a_mark_on_the_timeline_leads_to_its_change(visit):
    page = visit("timeline")
    page.get_by_role("group", name="Changes to nesting.max_depth").locator("a.breaking use").click()
    expect(page.locator(":target")).to_contain_text("depth 5 → 1")


def test_changes_can_be_filtered_and_paged_by_keyboard(visit):
    page = visit("changes")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()
    page.get_by_role("link", name="Older").press("Enter")
    expect(page.get_by_role("link", name="Newer")).to_be_visible()
    page.get_by_label("Search").fill("AskUserQuestion")
    page.keyboard.press("Enter")
    expect(page.locator(".change")).to_have_count(1)


def test_every_page_fits_a_phone_in_light_and_dark(visit):
    for path in PAGES:
        page, colours = visit(path), set()
        page.set_viewport_size({"width": 360, "height": 740})
        assert page.locator("html").evaluate("html => html.scrollWidth") == 360, path
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            colours.add(page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor"))
        assert len(colours) == 2, path


def test_a_script_in_the_page_stays_text_and_blindness_shows(rig, site, visit):
    script = "<script>alert(1)</script>"
    rig.check(small(extra=f"Subagents can't use `{script}` tools on Monday."))
    rig.check(
        UNREADABLE.replace("varies", f"varies with `{script}`") + f"Subagents can't use `{script}` tools on Friday."
    )
    rig.check("")
    for path in ("", "changes", "compare", "rules/nesting.max_depth", f"?at={script}"):
        expect(visit(path).locator("main")).to_contain_text(script)
    page = visit("compare")
    expect(page.locator(".words ins", has_text="Friday")).to_have_text("Friday.")
    expect(page.get_by_role("alert")).to_contain_text("Checks are failing")
    expect(page.get_by_role("alert")).to_contain_text("Unreadable")
