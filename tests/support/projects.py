"""Projects for the watcher, and what its alerts have told of them."""

from tests.support.agents import agent

# From an old pin to the newest bundled release.
BROKEN = agent("tools: Read, CronCreate")
SOUND = agent("tools: Read")


def newly_broken(receiver):
    """The name of each project that an alert told as newly broken, as often as one did."""
    alerts = (event["data"] for event in receiver.events("release.changed"))
    return [project["name"] for data in alerts for project in data["projects"] if project["newly_broken"]]
