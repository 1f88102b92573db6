"""Every link of every page leads to what it names."""

import re
from urllib.parse import urldefrag, urljoin, urlsplit

import httpx
import pytest
from bs4 import BeautifulSoup

from service.installation import open_installation
from service.settings import load_settings
from service.watcher.watcher import Watcher
from tests.support.notes import changelog
from tests.support.pages import SHARED

pytestmark = pytest.mark.browser

# Releases before the first recording, between two recordings, and after the last.
NOTED = ("2.9.0", "2.1.358", "2.1.197", "2.1.196", "2.1.100", "1.0.60", "1.0.59", "0.2.21")


def words(text):
    return " ".join(text.replace("`", "").split())


def change_in(row):
    """The start of the change that a row of the list of releases names."""
    line = words(row.p.text).partition(" ")[2]
    opening = r"^(?:In this release or earlier|By the page|Between v[\d.]+ and this release): "
    return re.sub(opening, "", line).partition(" (and ")[0][:40]


def test_every_link_leads_to_the_change_that_it_names(cli, env, new_server, serve):
    real, beside = SHARED / "notes/CHANGELOG.md", new_server()
    beside.changelog = real.read_text() if real.exists() else changelog({own: ["Added subagents"] for own in NOTED})
    env(CHANGELOG_URL=f"{beside.url}/changelog.md")
    with open_installation(load_settings()) as installation:
        Watcher(installation).check_releases()
    root, pages, faults = serve("--no-checks").url + "/", {}, []

    def page_at(url):
        if url not in pages:
            answer = httpx.get(url, headers={"accept": "text/html"}, timeout=60)
            if answer.status_code != 200:
                faults.append(f"{url}: {answer.status_code}")
            pages[url] = BeautifulSoup(answer.text, "lxml") if "html" in answer.headers["content-type"] else None
            waiting.append(url)
        return pages[url]

    waiting = []
    page_at(root)
    while waiting:
        here = waiting.pop()
        for link in pages[here].find_all("a", href=True) if pages[here] else ():
            url, anchor = urldefrag(urljoin(here, link["href"]))
            # A link that keeps the visitor's version leads where its plain twin does.
            if not url.startswith(root) or "at=" in urlsplit(url).query:
                continue
            target = page_at(url)
            if anchor and not (target and target.find(id=anchor)):
                faults.append(f"{url} has no #{anchor}")
            row = link.find_parent(class_="release")
            if row and row.find(class_="badge") and change_in(row) not in words(target.text):
                faults.append(f"{url} lacks: {change_in(row)}")
    assert faults == []
    assert len(pages) > 200
