"""`python -m wardwatch.detector.pairing FOLDER`: mutual TLS for one detector and its Triton.

Loopback alone does not keep out the rest of a pod, nor `kubectl port-forward`.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from wardwatch.runtime.certificates import AUTHORITY_LIFETIME, Authority
from wardwatch.runtime.credentials import Credentials
from wardwatch.runtime.identity import EVERY_SITE, Identity, Role


def pair(folder: Path) -> None:
    """Both ends use the one certificate. The authority's key is not kept, so there can never be a second."""
    with TemporaryDirectory() as scratch:
        authority = Authority.load_or_create(Path(scratch))
    Credentials(folder).issue(authority, Identity(EVERY_SITE, Role.SERVICE, "triton"), AUTHORITY_LIFETIME)


if __name__ == "__main__":
    pair(Path(sys.argv[1]))
