"""What each category is called, and what an analyst can do about it without putting care at risk."""

from typing import NamedTuple


class Advice(NamedTuple):
    title: str
    steps: tuple[str, ...]
    harmless: str  # what looks the same and is not an attack


ADVICE = {
    "recon": Advice(
        "Reconnaissance",
        (
            "Find out who owns the source, and whether a scan was planned.",
            "Ask clinical engineering to check the scanned devices: some hang or restart when they are probed.",
            "If nobody planned it, treat the source as compromised and look at what it did next.",
        ),
        "A vulnerability scanner or an asset inventory tool. Put it on the allowlist, with an expiry.",
    ),
    "dos": Advice(
        "Denial of service",
        (
            "Ask the ward whether the target still works. Alarms and readings may not be arriving.",
            "Trace the source's MAC to a switch port: the address in a flood can be forged.",
            "Stop the traffic at that port or at the gateway. Leave the target connected.",
        ),
        "A device that keeps sending to a server that is down, or a load test.",
    ),
    "ddos": Advice(
        "Distributed DoS",
        (
            "Ask the ward whether the target still works. Alarms and readings may not be arriving.",
            "Do not block sources one by one: they are many, and probably forged.",
            "Limit the rate to the target upstream. If all sources share a MAC, trace that to its switch port.",
        ),
        "Many devices that reconnect at once after an outage.",
    ),
    "spoofing": Advice(
        "Spoofing",
        (
            "Trace the source's MAC to a switch port. A gateway cannot stop ARP inside a network.",
            "Assume that the targets' traffic has been read or changed, and tell the ward if it carries readings.",
            "Shut the port unless a medical device is on it, and turn on the switch's ARP inspection.",
        ),
        "A failover pair that swaps an address, or two devices set to the same one.",
    ),
    "mqtt": Advice(
        "MQTT abuse",
        (
            "Check that the broker still delivers the monitors' messages.",
            "Find the source's client id in the broker's log, and end its sessions.",
            "Change the credentials that it used, and limit connections for each client.",
        ),
        "A device in a reconnection loop, or one that sends its backlog.",
    ),
    "brute_force": Advice(
        "Password guessing",
        (
            "Look in the target's log for a login from the source that succeeded.",
            "If one did, change that password and treat the target as compromised.",
            "Block the source from that port, and replace any factory password on the target.",
        ),
        "A script or a service that still has an old password.",
    ),
    "exfiltration": Advice(
        "Exfiltration",
        (
            "Check whether the destination belongs to the device's vendor or to a known backup service.",
            "If not, block the source from that destination alone, so that its clinical traffic goes on.",
            "Keep the device's logs, and tell the privacy officer: a deadline for notification may be running.",
        ),
        "A first upload to a vendor's cloud, or a new backup.",
    ),
    "anomaly": Advice(
        "Anomaly",
        (
            "Compare the evidence with what the device usually does, and with whom it talks to.",
            "Ask clinical engineering about recent updates, repairs or moves.",
            "Close it as true or false, so that the next adapted model learns from it.",
        ),
        "New software, or a device that has been given a new job.",
    ),
}
