"""The kinds of attack, and how each one's rows and flows become an incident."""

from dataclasses import dataclass
from typing import Literal

from wardwatch.incident import Severity
from wardwatch.traffic.behaviour.exchange import Trait

BENIGN, ANOMALY = "benign", "anomaly"
Side = Literal["src", "dst"]


@dataclass(frozen=True)
class Family:
    """Categories that one attack can pass between."""

    name: str
    techniques: dict[str, str]  # MITRE ATT&CK, by category
    judged: Side  # the end of a flow whose row shows the attack
    anchor: Side  # the end that all flows of one attack share
    trait: Trait
    lookback: int  # windows before a flagged row in which its attack may have begun
    group: str  # of the features that show it
    harm: Severity = Severity.HIGH


FAMILIES = (
    Family("flood", {"dos": "T1498.001", "ddos": "T1498"}, "dst", "dst", Trait.FLOOD, 10, "flooding"),
    Family("mqtt", {"mqtt": "T1499"}, "src", "dst", Trait.MQTT, 120, "mqtt"),
    Family("brute_force", {"brute_force": "T1110"}, "src", "src", Trait.LOGIN, 300, "logins"),
    Family("recon", {"recon": "T1046"}, "src", "src", Trait.PROBE, 600, "probing", Severity.MEDIUM),
    Family("spoofing", {"spoofing": "T1557.002"}, "src", "src", Trait.CLAIM, 120, "arp"),
    Family("exfiltration", {"exfiltration": "T1048"}, "src", "src", Trait.UPLOAD, 600, "outside"),
)
FAMILY_OF = {category: family for family in FAMILIES for category in family.techniques}
CLASSES = (BENIGN, *FAMILY_OF)  # what a traffic bundle tells apart, in its order
