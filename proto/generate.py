"""Writes services/wardwatch/v1 from the .proto files: `python proto/generate.py [FOLDER]`.

protoc makes its output refuse any protobuf older than itself, although the calls in it have been stable since 3.20.
The `fabric` extra needs protobuf 5 and the `triton` extra 7, so that guard is left out, and a test loads both.
"""

import re
import sys
from pathlib import Path

from grpc_tools import protoc

PROTO = Path(__file__).parent
GUARD = re.compile(
    r"^(from google.protobuf import runtime_version.*|# Protobuf Python Version.*|_runtime_version\.[^)]*\))\n",
    re.MULTILINE,
)


def generate(out: Path) -> None:
    includes = [f"-I{PROTO}", f"-I{Path(protoc.__file__).with_name('_proto')}"]
    sources = sorted(map(str, PROTO.glob("wardwatch/v1/*.proto")))
    if protoc.main(["protoc", *includes, f"--python_out={out}", f"--pyi_out={out}", *sources]):
        sys.exit(1)
    for module in out.glob("wardwatch/v1/*_pb2.py"):
        module.write_text(GUARD.sub("", module.read_text()))


if __name__ == "__main__":
    generate(Path(sys.argv[1]) if len(sys.argv) > 1 else PROTO.parent / "services")
