import pytest


@pytest.fixture
def upgrade(cli):
    """The answer to an upgrade of the project in the working folder."""
    return lambda old, new: cli("diff", old, new, "--agents", ".", "--json").json


@pytest.fixture
def hits(upgrade):
    """The hits of an upgrade, as `field breaks line` or `field review line`."""

    def of(old, new, *fields):
        found = (hit for hit in upgrade(old, new)["agents"]["hits"] if not fields or hit["field"] in fields)
        return [f"{hit['field']} {'breaks' if hit['breaks'] else 'review'} {hit['line']}" for hit in found]

    return of


@pytest.fixture
def needs(cli):
    """The needs of one kind that `explain` gives a file, as `outcome line`."""

    def of(path, kind, *flags):
        found = cli("explain", path, "--json", *flags).json["needs"]
        return [f"{need['outcome']} {need['line']}" for need in found if need["kind"] == kind]

    return of
