# Sends a simulated port scan through the gateway, and expects an incident that names the scanner.
trap 'wardwatch members revoke "$(wardwatch members list --format jsonl | cut -d\" -f4)"' EXIT
wardwatch simulate --out ward.pcap --devices 12 --minutes 3 --attack port_scan
wardwatch sensor --file ward.pcap
wardwatch incidents --format jsonl >held.jsonl
python - <<'END'
import json
import sys

[attack] = map(json.loads, open("ward.labels.jsonl"))
for incident in map(json.loads, open("held.jsonl")):
    if (incident["category"], incident["sources"]) == (attack["category"], attack["sources"]):
        print(f"{incident['severity']} incident {incident['id']}: {incident['summary']}")
        break
else:
    sys.exit(f"no incident names the port scan from {attack['sources'][0]['ip']}")
END
wardwatch ledger status
