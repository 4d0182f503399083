import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public captures, logs and tables."""
    folder = os.environ.get("WARDWATCH_DATA")
    if not folder:
        pytest.skip("set WARDWATCH_DATA to the folder of public test data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def wardwatch():
    """Runs the command as a user would, and checks its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "wardwatch", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
        assert result.returncode == status, result.stderr
        return result

    return run
