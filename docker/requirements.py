"""Writes the project's dependencies as files for pip: `required`, one for each extra, and the tested `pins`."""

import shutil
import sys
import tomllib
from pathlib import Path

source, out = map(Path, sys.argv[1:])
project = tomllib.loads((source / "pyproject.toml").read_text())["project"]
out.mkdir()
shutil.copy(source / "requirements-dev.txt", out / "pins")
for name, requirements in {"required": project["dependencies"], **project["optional-dependencies"]}.items():
    (out / name).write_text("\n".join(requirements))
