"""What every service stands on, written once: settings, TLS, gRPC, telemetry and the database."""
