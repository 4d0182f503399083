"""What is counted for each device and window, and how an incident says it."""

from enum import IntEnum
from typing import Self


class Count(IntEnum):
    """A counter's place in a device's arrays, with its feature group, its horizons and its wording.

    Horizons are `n` (this window), `r` (recent) and `l` (long). A counter without wording is never quoted.
    Wording takes the number as `n` and the horizon as `span`.
    A *probe* is a new conversation in which nothing is exchanged. *Junk* is what a device receives outside any
    conversation that it takes part in.
    """

    group: str
    horizons: str
    wording: str

    def __new__(cls, group: str, horizons: str, wording: str = "") -> Self:
        member = int.__new__(cls, len(cls.__members__))
        member._value_ = int(member)
        member.group, member.horizons, member.wording = group, horizons, wording
        return member

    PACKETS_SENT = "context", "n"
    PACKETS_RECEIVED = "flooding", "n"
    ATTEMPTS = "probing", "nl"

    PROBES = "probing", "nrl", "Opened {n} conversations that carried no data{span}"
    PROBE_BYTES = "probing", ""
    NEW_HOSTS = "probing", "l", "Contacted {n} new hosts{span}"
    PROBED_HOSTS = "probing", "nrl", "Probed {n} new hosts{span}"
    SILENT_HOSTS = "probing", "nrl", "Tried {n} new hosts that did not answer{span}"
    LATE_HOSTS = "probing", "n"  # silent so far, but tried too late in the window to have answered
    UNHEARD_HOSTS = "probing", "rl", "Tried {n} addresses at which no device is known{span}"
    NEIGHBOUR_HOSTS = "probing", "nrl", "Probed {n} hosts in subnets that it was already trying{span}"
    SAME_PORT_HOSTS = "probing", "rl", "Tried the same ports on {n} new hosts without an answer{span}"
    PINGED_HOSTS = "probing", "rl", "Pinged {n} new hosts{span}"
    ARP_HOSTS = "probing", "nrl", "Asked by ARP for {n} new addresses{span}"
    ARP_UNHEARD = "probing", "rl", "Asked by ARP for {n} addresses at which no device answers{span}"
    PROBED_PORTS = "probing", "nrl", "Made {n} probes of ports that it had not tried on that host{span}"
    NEW_PORTS = "probing", "rl", "Probed {n} different port numbers{span}"
    REFUSALS = "probing", "rl", "Had {n} connections refused{span}"
    STRAY_PROBES = "probing", "rl", "Sent {n} empty packets that belong to no connection{span}"
    ODD_FLAGS = "probing", "nl", "Sent {n} TCP packets with flags that no ordinary stack uses{span}"

    LOGINS = "logins", "nr", "Opened {n} further sessions to login services{span}"
    LOGIN_BYTES = "logins", ""
    LOGIN_STREAK = "logins", "n", "Opened {n} sessions to the same login service within minutes"
    LOGIN_FAILURES = "logins", "nrl", "Had {n} logins rejected{span}"

    MQTT_CONNECTS = "mqtt", "nrl", "Sent {n} MQTT connection requests{span}"
    MQTT_IDLE = "mqtt", "nrl", "Opened {n} MQTT sessions that neither published nor subscribed{span}"
    MQTT_REFUSALS = "mqtt", "r", "Had {n} MQTT connections refused{span}"
    MQTT_PUBLISHES = "mqtt", "nr", "Published {n} MQTT messages{span}"
    MQTT_MALFORMED = "mqtt", "nl", "Sent {n} malformed MQTT messages{span}"
    MQTT_SESSIONS = "mqtt", "n"
    MQTT_BYTES = "mqtt", "n", "Sent {n} bytes to MQTT brokers{span}"

    UPLOAD = "outside", "nl", "Sent {n} bytes out of the network{span}"
    DOWNLOAD = "outside", "l"
    FRESH_UPLOAD = "outside", "nl", "Sent {n} bytes to outside hosts that it had never used{span}"
    OUTSIDE_HOSTS = "outside", "l"
    LONG_QUERIES = "outside", "nrl", "Sent {n} unusually long DNS queries{span}"
    QUERIES = "outside", ""

    CLAIMS = "arp", "nl"
    UNASKED = "arp", "nl", "Sent {n} ARP replies that nobody had asked for{span}"
    UNASKED_STREAK = "arp", "n", "Told one device the same thing by ARP {n} times within a minute"
    ANNOUNCEMENTS = "arp", "nl"
    TAKEOVERS = "arp", "nrl", "Claimed another device's address {n} times{span}"
    QUIET_TAKEOVERS = "arp", "nl", "Claimed another device's address {n} times in messages to single devices{span}"
    CONTESTS = "arp", "nl", "Claimed an address that its owner was still using {n} times{span}"
    OWNER_SILENCE = "arp", "n"
    CLAIMED_ADDRESSES = "arp", "n", "Claims {n} address(es) as its own"
    DIVERSIONS = "arp", "nl", "Drew the outside traffic of {n} device(s) to itself, right after an ARP claim"

    CALLS = "flooding", "nr", "Received {n} new conversations{span}"
    TOP_CALLS = "flooding", "n", "Received {n} connections to the same port from one source{span}"
    EMPTY_CALLS = "flooding", "nr", "Received {n} connections that carried no data{span}"
    JUNK = "flooding", "nrl", "Received {n} packets outside any real conversation{span}"
    TOP_JUNK = "flooding", "n", "Received {n} unwanted packets from one source{span}"
    JUNK_BYTES = "flooding", ""
    JUNK_FLOWS = "flooding", "n"
    JUNK_SOURCES = "flooding", "n", "Received unwanted packets from {n} sources{span}"
    STRANGERS = "flooding", "nr", "Received unwanted packets from {n} sources new to it{span}"
    OUTSIDE_JUNK = "flooding", "n"
    JUNK_PORTS = "flooding", ""
    JUNK_REPEATS = "flooding", "n", "Received the same packet {n} times over{span}"
    HALF_OPEN = "flooding", "nr", "Received {n} connection requests that were never completed{span}"
    STRAY_TCP = "flooding", "n", "Received {n} TCP packets that belong to no connection{span}"
    UNANSWERED_UDP = "flooding", "n", "Received {n} UDP packets that it did not answer{span}"
    PINGS = "flooding", "nr", "Received {n} ICMP packets{span}"
    STRAY_REPLIES = "flooding", "n", "Received {n} replies to requests that it never sent{span}"
    FRAGMENTS = "flooding", "n", "Received {n} unwanted IP fragments{span}"
    BROADCAST_PINGS = "flooding", "nr", "Was given as the sender of {n} broadcast pings{span}"
