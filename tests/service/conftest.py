import pytest


@pytest.fixture
def found(cli, write):
    """The findings for one file, as `check level line`."""

    def audit(content, *flags, name="helper.md"):
        findings = cli("audit", "--json", write(name, content), *flags).json["findings"]
        return [f"{finding['check']} {finding['level']} {finding['line']}" for finding in findings]

    return audit
