"""Records every published release that is newer than the bundle's, or those that are named, into the bundle."""

import subprocess
import sys
from pathlib import Path

from scrapers.errors import MeasureError
from scrapers.release import npm
from scrapers.release.program import Program
from storage.history.recordings import Bundle, read_bundle, write_bundle


def main(wanted: list[str]) -> int:
    catalogue = npm.catalogue()
    published = {release: moment for release, moment in catalogue.published.items() if moment}
    recorded = {measurement.release: measurement for measurement in read_bundle().measurements}
    newest, failures = max(recorded), 0
    named = list(recorded) if wanted == ["all"] else list(map(catalogue.release, wanted))
    for release in named or [release for release in published if release > newest]:
        print(release, file=sys.stderr, flush=True)
        try:
            with (program := Program(release)).fetched() as path:
                recorded[release] = program.record(path)
        except MeasureError as error:
            print(f"  left out: {error}", file=sys.stderr)
            failures += 1
        write_bundle(Bundle(published, [recorded[name] for name in sorted(recorded)]))
    # In a process of its own, since this one still holds the bundle as it was.
    subprocess.run([sys.executable, Path(__file__).with_name("rebuild_template.py")], check=True)
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
