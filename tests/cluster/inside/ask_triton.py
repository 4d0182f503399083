"""Lists Triton's models, which is part of its control API, with the certificate in a folder or with none."""

import sys
from pathlib import Path

import grpc
import tritonclient.grpc as triton

from wardwatch.runtime.credentials import Credentials

address, *folder = sys.argv[1:]
pems = Credentials(Path(*folder)).read() if folder else None
# It trusts the server, so a refusal is the server's.
trusted = pems and Path("/etc/wardwatch/triton/ca.crt").read_bytes()
tls = pems and grpc.ssl_channel_credentials(trusted, pems.key, pems.certificate)
try:
    triton.InferenceServerClient(address, creds=tls).get_model_repository_index(client_timeout=5)
    print("answered")
except triton.InferenceServerException:
    print("refused")
