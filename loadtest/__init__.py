"""The load test: `python -m loadtest` runs the users of locustfile.py against a fresh `wardwatch up`."""
