"""The measurements of the watcher and of its pages."""

from __future__ import annotations

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from statistics import median

import httpx

from bench import harness, peers
from bench.harness import (
    RULEDRIFT,
    Environment,
    Row,
    Site,
    cpu_seconds,
    environment,
    ratio_row,
    serving,
    side_by_side,
    timed,
    usual_resident_mib,
)
from bench.replay import replay
from scrapers.encoding import MAX_PAGE_BYTES
from scrapers.notes.changelog import read_changelog
from scrapers.release.program import Program
from storage import times
from storage.history.recordings import read_bundle

RUNS = 15
ROUTES = (
    *("/api/v1/rules", "/api/v1/rules?at=v2.1.215", "/api/v1/changes", "/api/v1/changes?rule=tools.*&limit=20"),
    *("/api/v1/diff?from=v2.1.215&to=v2.1.219", "/api/v1/versions", "/api/v1/status", "/feed.atom", "/metrics"),
    *("/", "/changes", "/rules/frontmatter.fields", "/compare", "/timeline", "/rules", "/releases"),
)


@dataclass(frozen=True)
class Bench:
    captures: list[Path]
    changelog: bytes
    peers_folder: Path
    scratch: Path
    site: Site

    def checks(self) -> Iterator[Row]:
        """Both programs follow the last captures, and see each twice. Only ruledrift also reads a changelog."""
        ours = environment(self.scratch / "checks", self.site, SETTLE="0", DIGEST="0", MIN_SEVERITY="info")
        urlwatch = peers.urlwatch(peers.install(self.peers_folder, "urlwatch"), self.scratch / "urlwatch", self.site)
        self.site.changelog = self.changelog
        changed: list[list[float]] = []
        unchanged: list[list[float]] = []
        for capture in self.captures[-RUNS - 1 :]:
            self.site.page = capture.read_bytes()
            for rounds in (changed, unchanged):
                rounds.append([cpu_seconds(command, ours) for command in ([RULEDRIFT, "check"], urlwatch)])
        for work, rounds, target in (("unchanged", unchanged, 1.7), ("changed", changed, None)):
            mine, theirs = side_by_side(rounds[1:])
            yield ratio_row(f"`check`, page {work}", mine, "urlwatch", theirs, target)

    def memory(self) -> Iterator[Row]:
        """Each program starts with an empty store and checks the page at the same interval. Then the page changes.

        The target for both rows is what changedetection.io holds once it has alerted.
        """
        port = harness.free_port()
        url = f"http://127.0.0.1:{port}"
        commands = peers.install(self.peers_folder, "changedetection")
        with serving(*peers.changedetection(commands, self.scratch / "cd", self._reset(), port), url) as pid:
            theirs = self._before_and_after_alert(pid)
        variables = environment(self.scratch / "memory", self._reset(), PORT=port, INTERVAL=f"{peers.CHECK_SECONDS}s")
        with serving([RULEDRIFT, "serve"], variables, url) as pid:
            mine = self._before_and_after_alert(pid)
        target = theirs[1]
        for when, own, peer in zip(("after its first check", "after one alert"), mine, theirs, strict=True):
            yield (
                f"`serve`, memory {when}",
                f"{own:.1f} MiB",
                f"changedetection.io {peer:.1f} MiB",
                f"{target:.1f} MiB",
                own < target,
            )

    def leaks(self) -> Iterator[Row]:
        """`serve` checks with no pause, so both figures include what a check under way takes."""
        site, port = self._reset(), harness.free_port()
        variables = environment(self.scratch / "leaks", site, PORT=port, INTERVAL="0.01s")
        with serving([RULEDRIFT, "serve"], variables, f"http://127.0.0.1:{port}") as pid:
            _, early = self._before_and_after_alert(pid)
            fetches = site.fetches
            harness.wait_until(lambda: site.fetches >= fetches + 2000, 600)
            late = usual_resident_mib(pid)
        yield (
            "`serve`, memory 2,000 checks after an alert",
            f"{late:.1f} MiB",
            f"{early:.1f} MiB before them",
            "flat (2%)",
            late <= early * 1.02,
        )

    def _reset(self) -> Site:
        self.site.page, self.site.changelog, self.site.fetches = self.captures[-2].read_bytes(), self.changelog, 0
        return self.site

    def _before_and_after_alert(self, pid: int) -> tuple[float, float]:
        site = self.site
        harness.wait_until(lambda: site.fetches > 0, 60)
        time.sleep(10)
        before = usual_resident_mib(pid)
        site.posts.clear()
        site.page = self.captures[-1].read_bytes()
        harness.wait_until(lambda: bool(site.posts), 60)
        time.sleep(10)
        return before, usual_resident_mib(pid)

    def replay(self) -> Iterator[Row]:
        site, folder = self.site, self.scratch / "urlwatch-replay"
        variables = environment(self.scratch / "import", site)
        command, seconds = peers.urlwatch(peers.install(self.peers_folder, "urlwatch"), folder, site), 0.0
        site.posts.clear()
        for capture in self.captures:
            site.page = capture.read_bytes()
            seconds += timed(command, variables)
        theirs = list(site.posts)
        alerts = replay(environment(self.scratch / "replay", site, CHANGELOG_URL="off"), site, self.captures)
        yield "Replay of the page: alerts", str(len(alerts)), f"urlwatch {len(theirs)}", "60", len(alerts) <= 60
        largest, their_largest = (max(map(len, posts)) / 1000 for posts in (site.posts, theirs))
        notes = read_changelog(self.changelog).sections
        alerts = replay(environment(self.scratch / "whole", site), site, self.captures, notes)
        yield "The same, with releases and notes", str(len(alerts)), "", "", True
        yield "Replay: largest alert", f"{largest:.1f} kB", f"urlwatch {their_largest:.0f} kB", "20 kB", largest < 20

        took = timed([RULEDRIFT, "import", str(self.captures[0].parent)], variables)
        yield (
            "Importing the captures",
            f"{took:.0f} s ({took / seconds:.2f}×)",
            f"urlwatch's replay {seconds:.0f} s",
            "",
            True,
        )
        disk = harness.megabytes(self.scratch / "import")
        yield (
            "Disk for that history",
            f"{disk:.1f} MB",
            f"urlwatch {harness.megabytes(folder):.1f} MB",
            "5 MB",
            disk <= 5,
        )

    def web(self) -> Iterator[Row]:
        with ExitStack() as stack:
            urls = []
            for variables in (self._history(1), self._history(10)):
                variables["RULEDRIFT_PORT"] = harness.free_port()
                urls.append(f"http://127.0.0.1:{variables['RULEDRIFT_PORT']}")
                stack.enter_context(serving([RULEDRIFT, "serve", "--no-checks"], variables, urls[-1]))
            client = stack.enter_context(httpx.Client(trust_env=False, timeout=120))
            for url in urls:
                client.get(url)
            cold = [1000 * _seconds(client, f"{url}/timeline") for url in urls]
            took = {}
            for route in ROUTES:
                rounds = [[_seconds(client, url + route) for url in urls] for _ in range(2 * RUNS)]
                took[route] = [1000 * median(column) for column in zip(*rounds, strict=True)]
            slowest_health = _health_under_load(client, urls[0])
            with ThreadPoolExecutor(50) as pool:
                errors = sum(pool.map(lambda route: not client.get(urls[1] + route).is_success, ROUTES * 50))
        route, (small, large) = max(took.items(), key=lambda item: item[1][1] / item[1][0])
        mine = f"{large:.0f} ms ({large / small:.2f}×)"
        yield (
            f"Ten times the history, worst of {len(ROUTES)} routes (`{route}`)",
            mine,
            f"{small:.0f} ms today",
            "",
            True,
        )
        yield "`/timeline`, cold, at ten times the history", f"{cold[1]:.0f} ms", f"{cold[0]:.0f} ms today", "", True
        yield (
            "Slowest `/healthz`, with 40 clients on `/api/v1/diff` and `/drift`",
            f"{slowest_health:.2f} s",
            "",
            "1 s",
            slowest_health < 1,
        )
        yield "Errors under 50 clients", f"{errors} of {50 * len(ROUTES)}", "", "0", errors == 0

    def _history(self, copies: int) -> Environment:
        """The captures, repeated back in time."""
        folder = self.scratch / f"captures-{copies}"
        folder.mkdir()
        for copy in range(copies):
            for capture in self.captures:
                seen_at = (times.find_time(capture.name) or times.now()) - timedelta(days=500 * copy)
                (folder / f"{seen_at:%Y-%m-%dT%H%M%SZ}.md").symlink_to(capture.absolute())
        variables = environment(self.scratch / f"history-{copies}", self.site)
        timed([RULEDRIFT, "import", str(folder)], variables)
        return variables

    def measuring(self) -> Iterator[Row]:
        """The newest bundled release. Its download is the one thing here that needs a registry."""
        program = Program(read_bundle().measurements[-1].release)
        with program.fetched() as path:
            command, variables = [RULEDRIFT, "measure", str(path)], environment(self.scratch / "measuring", self.site)
            took = median(timed(command, variables) for _ in range(3))
        yield f"`measure` of v{program.release}, besides the download", f"{took:.0f} s", "", "30 s", took <= 30

    def growth(self) -> Iterator[Row]:
        """Reading and comparing pages of a quarter of the size limit, and of the whole limit."""
        rule = b"Subagents can nest up to three layers deep.\n\n"
        shapes = {
            "ordinary text": self.captures[-1].read_bytes(),
            "one huge line": b"the subagent keeps `Read`, *and* [a link](x) to it, ",
            "deep nesting": b"".join(b"  " * depth + b"- the subagent is on this item\n" for depth in range(18)),
        }
        variables, small = environment(self.scratch / "growth", self.site), self.scratch / "small.md"
        small.write_bytes(rule)
        for name, unit in shapes.items():
            seconds = []
            for size in (MAX_PAGE_BYTES // 4, MAX_PAGE_BYTES):
                (page := self.scratch / "large.md").write_bytes(rule + unit * ((size - len(rule)) // len(unit)))
                command = [RULEDRIFT, "diff", "--json", str(small), str(page)]
                seconds.append(median(timed(command, variables) for _ in range(3)))
            quarter, whole = seconds
            yield (
                f"Reading 5 MB of {name}",
                f"{whole:.0f} s ({whole / quarter:.1f}×)",
                f"{quarter:.1f} s for a quarter",
                "linear (5×)",
                whole <= 5 * quarter,
            )


def _seconds(client: httpx.Client, url: str) -> float:
    return client.get(url).raise_for_status().elapsed.total_seconds()


def _health_under_load(client: httpx.Client, url: str) -> float:
    """Each client compares another pair of pages, so that no cache helps."""
    with ThreadPoolExecutor(40) as pool:
        routes = (route for n in range(40) for route in (f"/api/v1/diff?from={90 + n}&to={130 + n}", "/drift"))
        load = [pool.submit(_seconds, client, url + route) for route in routes]
        slowest = 0.0
        while not all(request.done() for request in load):
            slowest = max(slowest, _seconds(client, f"{url}/healthz"))
            time.sleep(0.1)
    return slowest
