"""The history, replayed through the watcher at its own dates, to see what a recipient would have been sent."""

import json
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from bench.harness import Environment, Site
from scrapers.facts import Json
from scrapers.notes.changelog import ReleaseSection
from service.alerts.courier import Courier
from service.installation import open_installation
from service.settings import load_settings
from service.watcher import news
from service.watcher.watcher import Watcher
from storage import times
from storage.diff.steps import Step
from storage.watch import Batch

# From here on, every release has a recording.
FIRST_RELEASE = "2.1.198"


def replay(
    variables: Environment, site: Site, captures: Sequence[Path], notes: Sequence[ReleaseSection] = ()
) -> list[Json]:
    """Return the alerts of changes. With `notes`, each bundled recording also comes in on its release date."""
    site.posts.clear()
    with open_installation(load_settings(variables)) as installation:
        with installation.history() as store:
            steps = [s for s in store.releases.steps if s.new.release >= FIRST_RELEASE]
        moments: dict[datetime, Path | Step] = {times.find_time(path.name) or times.now(): path for path in captures}
        moments |= {step.new.date: step for step in steps if notes and step.new.date}
        site.changelog = _changelog(notes, steps[0].old.release)
        for now, event in sorted(moments.items()):
            watcher = Watcher(installation, clock=now.replace)
            if isinstance(event, Step):
                site.changelog = _changelog(notes, event.new.release)
                with installation.writing() as store:
                    news.add(store, Batch(event.old.release, event.new.release, now, tuple(event.changes)))
            else:
                site.page = event.read_bytes()
                # Again if the page shrank or went back, as `serve` would.
                if watcher.check().version_id is None:
                    watcher.check()
            watcher.check_releases()
            Courier(installation).deliver_all()
    return [event for event in map(json.loads, site.posts) if event["type"].endswith(".changed")]


def _changelog(notes: Sequence[ReleaseSection], until: str) -> bytes:
    sections = (section for section in notes if section.release <= until)
    return "".join(f"## {s.release}\n" + "".join(f"- {line}\n" for line in s.lines) for s in sections).encode()
