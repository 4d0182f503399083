"""Where .ci/install-services puts outside programs."""

import os
from pathlib import Path

import pytest


def tool(path):
    found = Path(os.environ.get("WARDWATCH_TOOLS", "/opt/wardwatch-tools"), path)
    if not found.exists():
        pytest.skip(f"{found} is missing: run .ci/install-services")
    return found
