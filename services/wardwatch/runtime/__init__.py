"""What every service stands on, written once: settings, TLS, gRPC, telemetry and the database."""

import os

# gRPC's own library would write its errors, which all reach us as exceptions too, into the JSON logs as plain text.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
