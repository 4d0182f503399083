import subprocess
import sys
from pathlib import Path

import pytest

from tests.outside.tools import tool

ROOT = Path(__file__).parents[2]
MESSAGES = ROOT / "services/wardwatch/v1"


def test_the_api_is_clean_under_buf_lint():
    result = subprocess.run([tool("grpc/bin/buf"), "lint", ROOT / "proto"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_generated_messages_are_current(tmp_path):
    pytest.importorskip("grpc_tools")
    subprocess.run([sys.executable, ROOT / "proto/generate.py", tmp_path], check=True)
    fresh, kept = ({p.name: p.read_text() for p in f.glob("*_pb2.py*")} for f in (tmp_path / "wardwatch/v1", MESSAGES))
    assert fresh == kept


def test_the_generated_messages_load_on_protobuf_5():
    imports = "".join(f"import wardwatch.v1.{module.stem};" for module in MESSAGES.glob("*_pb2.py"))
    imports += "import datetime; wardwatch.v1.members_pb2.Member(expires_at=datetime.datetime(2026, 3, 1));"
    program = (
        f"import sys; sys.path.insert(0, sys.argv[1]); {imports} import google.protobuf as p; print(p.__version__)"
    )
    assert subprocess.check_output([sys.executable, "-c", program, tool("protobuf5")], text=True).startswith("5.")
