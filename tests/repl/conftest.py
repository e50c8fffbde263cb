import pytest
from click.testing import CliRunner

from intently.app.cli import cli


@pytest.fixture
def repl(tmp_path, monkeypatch):
    """Runs a script from standard input, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(script, *arguments, status=0):
        outcome = CliRunner().invoke(cli, ["repl", *map(str, arguments)], script, catch_exceptions=False)
        assert outcome.exit_code == status, outcome.output
        return outcome.stderr if status == 2 else outcome.stdout

    return run
