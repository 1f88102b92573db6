import gzip
import shutil
from xml.etree import ElementTree

from tests.support.pages import FIXTURES, small

ATOM = "{http://www.w3.org/2005/Atom}"


def entries(service, query=""):
    return ElementTree.fromstring(service.get(f"/feed.atom?witness=page&{query}").content).findall(ATOM + "entry")


def ids(service, query=""):
    return [entry.findtext(ATOM + "id") for entry in entries(service, query)]


def test_ids_are_unique_and_survive_an_import_that_moves_a_date(site, cli, write, serve):
    for day, depth in enumerate((5, 1, 5, 1), 10):
        write(f"first/2026-01-{day}.md", small(depth))
    cli("import", "first")
    service = serve("--no-checks")
    before = ids(service)
    cli("import", write("2026-01-10T1200Z.md", small(1)))
    assert "2026-01-10T12" in entries(service)[-1].findtext(ATOM + "updated")
    assert (ids(service), len(set(before))) == (before, 3)
    assert "compare?from=" in entries(service)[0].find(ATOM + "link").get("href")


def test_a_large_update_keeps_all_its_entries(rig, serve):
    rig.check(small())
    rig.check(small(extra="## More\n\n" + "\n\n".join(f"Subagents can't open port {n}." for n in range(70))))
    service = serve("--no-checks")
    assert (len(set(ids(service))), len(ids(service, "limit=5"))) == (70, 5)


def test_entries_from_release_1_0_keep_their_ids(serve, env, tmp_path):
    shutil.copy(FIXTURES / "release-1.0.db", tmp_path / "test.db")
    env(URL="http://127.0.0.1:8901/sub-agents.md")
    published = (FIXTURES / "release-1.0-feed-ids.txt").read_text().split()
    assert published
    assert set(published) <= set(ids(serve("--no-checks"), "severity=info"))


def test_importing_older_captures_changes_no_id(database_url, site, cli, write, serve):
    for day, depth in ((10, 5), (11, 1)):
        cli("import", write(f"2026-01-{day}.md", small(depth)))
    service = serve("--no-checks")
    before = ids(service)
    for day, depth in ((1, 5), (2, 1), (3, 5)):
        cli("import", write(f"2026-01-0{day}.md", small(depth)))
    assert (ids(service)[:1], len(set(ids(service)))) == (before, 3)


def test_a_release_is_in_the_feed_at_its_publication_and_no_entry_has_raw_marks(rig, serve):
    for when in ("Monday", "Friday"):
        rig.check(small(extra=f"A subagent that was stopped by hand can't be resumed from the panel on {when}."))
    service = serve("--no-checks")
    (entry,) = ElementTree.fromstring(service.get("/feed.atom?search=2.1.293&rule=model").content).findall(
        ATOM + "entry"
    )
    assert "recorded in v2.1.293" in entry.findtext(ATOM + "title")
    assert entry.findtext(ATOM + "updated")[:7] == "2026-10"
    content = entries(service)[0].findtext(ATOM + "content")
    assert "Friday" in content
    assert not ("[-" in content or "{+" in content)


def test_the_entries_of_bundled_releases_keep_the_ids_that_release_1_3_gave_them(serve, env, write):
    write("test.db", gzip.decompress((FIXTURES / "release-1.3-bundled.db.gz").read_bytes()))
    env(URL="http://127.0.0.1:8901/sub-agents.md")
    published = dict(line.split() for line in (FIXTURES / "release-1.3-feed-ids.txt").read_text().splitlines())
    feed = serve("--no-checks").get("/feed.atom?witness=release&severity=info&limit=500").content
    releases = {
        entry.findtext(ATOM + "id"): entry.find(ATOM + "link").get("href").rpartition("=v")[2]
        for entry in ElementTree.fromstring(feed).findall(ATOM + "entry")
    }
    assert len(published) == 274
    assert published.items() <= releases.items()
