from collections import namedtuple

import pytest

from graftree.cli import main

Finished = namedtuple("Finished", "code out err")


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as exit_:
            main([str(each) for each in arguments])
        return Finished(exit_.value.code, *capsys.readouterr())

    return run
