"""The pages in Chromium, behind a proxy that serves them under a sub-path."""

import re
import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.pages import UNREADABLE, small

pytestmark = pytest.mark.browser

PAGES = ["", "timeline", "drift", "changes", "compare?from=v2.1.215&to=v2.1.219", "rules/frontmatter.fields", "docs"]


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
    expect(page.get_by_role("heading", name="At v2.1.218")).to_be_visible()
    page.get_by_role("link", name="Timeline").click()
    page.get_by_role("link", name="nesting.max_depth").click()
    expect(page.locator(".scalar").first).to_have_text("1")
    page.get_by_role("link", name="23 Jul 2026").click()
    expect(page.get_by_role("heading", name="Subagents lose TaskOutput and Workflow")).to_be_visible()
    expect(page.get_by_label("From")).to_have_value("2026-07-21")
    assert not re.search(r"(?i)version \d", page.locator("main").inner_text())


def test_the_gap_is_drawn_and_warned_of(visit):
    expect(visit("timeline").locator("main")).to_contain_text("not read from 22 Aug 2026 to 18 Nov 2026")
    assert visit("timeline").locator("rect.gap").count() == 1
    page = visit("?at=2026-10-15")
    expect(page.get_by_role("note")).to_contain_text("not read between 2026-08-22 and 2026-11-18")
    expect(page.locator('[id="tools.removed"]')).to_contain_text("can't be told")


def test_members_are_dated_and_a_lost_tool_has_the_colour_of_a_loss(visit):
    page = visit("rules/tools.removed")
    expect(page.locator(".dated", has_text="AskUserQuestion")).to_contain_text("since 26 May 2026")
    colours = page.locator("ins:text('propose_skills'), .badge.breaking").evaluate_all(
        "found => found.map(element => getComputedStyle(element).color)"
    )
    assert (len(colours) > 1, len(set(colours))) == (True, 1)


def test_a_comparison_is_headed_by_what_was_asked_and_back_restores_its_form(visit):
    page = visit("compare?from=2.1.197 (Claude Code)&to=v2.1.198")
    expect(page.locator("h1")).to_have_text("v2.1.197 → v2.1.198")
    page.get_by_label("To", exact=True).fill("soon")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("'soon' is not a point")
    expect(page.get_by_label("To", exact=True)).to_have_value("soon")
    page.go_back()
    expect(page.get_by_label("To", exact=True)).to_have_value("v2.1.198")


def test_filters_from_a_link_show_and_stay(visit):
    page = visit("changes?rule=tools&kind=changed&since=2026-07-01T10:00Z&severity=Breaking")
    shown = page.locator(".change").count()
    page.get_by_role("button", name="Filter").click()
    assert all(part in page.url for part in ("rule=tools&", "kind=changed", "T10", "severity=breaking"))
    expect(page.locator(".change")).to_have_count(shown)
    visit("changes?search=nesting+depth&severity=breaking").get_by_role("link", name="at a lower severity").click()
    expect(page.get_by_label("At least")).to_have_value("info")


def test_on_a_phone_and_by_keyboard_the_timeline_gives_its_dates(visit):
    page = visit("timeline")
    page.set_viewport_size({"width": 360, "height": 740})
    expect(page.locator(".track", has_text="nesting.max_depth").get_by_role("link", name="23 Jul 2026")).to_be_visible()
    for key in ("Tab", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", name="Subagents lose propose_skills")).to_be_visible()


def test_the_drift_is_drawn_with_the_page_above_the_program(visit):
    track = visit("drift").locator(".track", has_text="context.skips_claude_md")
    silent, measured = (track.locator(part).bounding_box() for part in (".silent", ".measured:has-text('Explore')"))
    assert silent["y"] < measured["y"]
    assert silent["x"] < measured["x"] < silent["x"] + silent["width"]


def test_the_api_page_has_an_example_that_works_and_the_defaults(visit):
    page = visit("docs")
    assert httpx.get(page.locator("pre").inner_text().split("'")[1]).json()["changes"]
    expect(page.locator("main")).to_contain_text("(default: latest)")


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
