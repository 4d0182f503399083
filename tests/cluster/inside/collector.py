"""Receives spans, and prints each as a JSON list."""

import json
import time

from otlp import Receiver

with Receiver("0.0.0.0", 4317, 4318) as receiver:
    while True:
        while receiver.spans:
            print(json.dumps(receiver.spans.pop(0)))
        time.sleep(0.5)
