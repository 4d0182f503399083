"""Prints the samples of each HOST:PORT, as Prometheus would scrape them."""

import json
import sys
from pathlib import Path
from urllib.request import Request, urlopen

from prometheus_client.parser import text_string_to_metric_families


def scrape(address):
    bearer = {"Authorization": f"Bearer {Path('/keys/metrics-token').read_text()}"}
    text = urlopen(Request(f"http://{address}/metrics", headers=bearer), timeout=30).read().decode()
    return [sample[:3] for family in text_string_to_metric_families(text) for sample in family.samples]


print(json.dumps(list(map(scrape, sys.argv[1:]))))
