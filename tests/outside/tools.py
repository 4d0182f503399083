"""Where the scripts in .ci put outside programs."""

import os
from pathlib import Path

import pytest


def tool(path, installer=".ci/install-services"):
    found = Path(os.environ.get("WARDWATCH_TOOLS", "/opt/wardwatch-tools"), path)
    if not found.exists():
        pytest.skip(f"{found} is missing: run {installer}")
    return found
