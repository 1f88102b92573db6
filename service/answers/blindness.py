"""Which witnesses the watcher has long been unable to see."""

from scrapers.facts import Witness
from service.installation import Installation
from storage.watch import NotesState, ReleaseState, load_mark, load_state


def blind_witnesses(installation: Installation) -> list[Witness]:
    """Return the witnesses that are watched, and whose failures have lasted."""
    settings, page = installation.settings, installation.page
    with installation.database.read() as connection:
        outages = {Witness.PAGE: load_state(connection, page).outage}
        if settings.measure:
            outages[Witness.RELEASE] = load_mark(connection, ReleaseState, ReleaseState.mark()).outage
        if settings.changelog:
            outages[Witness.NOTES] = load_mark(connection, NotesState, NotesState.mark(page)).outage
    return [witness for witness, outage in outages.items() if outage and outage.is_lasting]
