"""Names and pages of the MITRE ATT&CK techniques that Wardwatch cites."""

import re

_NAMES = {
    "T1018": "Remote System Discovery",
    "T1046": "Network Service Discovery",
    "T1048": "Exfiltration Over Alternative Protocol",
    "T1056.001": "Keylogging",
    "T1071.005": "Publish/Subscribe Protocols",
    "T1110": "Brute Force",
    "T1486": "Data Encrypted for Impact",
    "T1498": "Network Denial of Service",
    "T1498.001": "Direct Network Flood",
    "T1498.002": "Reflection Amplification",
    "T1499": "Endpoint Denial of Service",
    "T1557": "Adversary-in-the-Middle",
    "T1557.002": "ARP Cache Poisoning",
    "T1565.002": "Transmitted Data Manipulation",
    "T1595.002": "Vulnerability Scanning",
}


def technique_name(technique: str) -> str:
    return _NAMES.get(technique, "")


def technique_link(technique: str) -> str | None:
    if not re.fullmatch(r"T[0-9]{4}(\.[0-9]{3})?", technique):
        return None
    return f"https://attack.mitre.org/techniques/{technique.replace('.', '/')}/"
