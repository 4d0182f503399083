"""The API's messages, generated from proto/wardwatch/v1 by proto/generate.py."""
