"""What the Protocol and Info columns of Wireshark's packet list tell about each packet on its own."""

import polars as pl

from wardwatch.traffic.flow_table import PROTOCOLS
from wardwatch.traffic.records import ACK, FIN, ICMP, ICMPV6, PSH, RST, SYN, TCP, UDP, URG, App, Message

# For each dissector: its transport, its usual port and its application.
_DISSECTORS = {
    "mqtt": (TCP, 1883, App.MQTT), "dicom": (TCP, 104, App.DICOM), "hl7": (TCP, 2575, App.HL7),
    "ssh": (TCP, 22, App.SSH), "tls": (TCP, 443, App.TLS), "ssl": (TCP, 443, App.TLS), "http": (TCP, 80, App.HTTP),
    "http2": (TCP, 443, App.HTTP), "ocsp": (TCP, 80, App.HTTP), "websocket": (TCP, 80, 0), "ftp": (TCP, 21, 0),
    "ftp-data": (TCP, 20, 0), "telnet": (TCP, 23, 0), "smtp": (TCP, 25, 0), "pop": (TCP, 110, 0),
    "imap": (TCP, 143, 0), "smb": (TCP, 445, 0), "smb2": (TCP, 445, 0), "nbss": (TCP, 139, 0),
    "dcerpc": (TCP, 135, 0), "rdp": (TCP, 3389, 0), "vnc": (TCP, 5900, 0), "mysql": (TCP, 3306, 0),
    "modbus": (TCP, 502, 0), "ldap": (TCP, 389, 0),
    "dns": (UDP, 53, 0), "mdns": (UDP, 5353, 0), "llmnr": (UDP, 5355, 0), "nbns": (UDP, 137, 0),
    "browser": (UDP, 138, 0), "dhcp": (UDP, 67, 0), "bootp": (UDP, 67, 0), "dhcpv6": (UDP, 547, 0),
    "ntp": (UDP, 123, 0), "ssdp": (UDP, 1900, 0), "snmp": (UDP, 161, 0), "syslog": (UDP, 514, 0),
    "tftp": (UDP, 69, 0), "coap": (UDP, 5683, 0), "quic": (UDP, 443, 0), "gquic": (UDP, 443, 0),
    "dtls": (UDP, 5684, 0), "isakmp": (UDP, 500, 0), "sip": (UDP, 5060, 0), "stun": (UDP, 3478, 0),
    "memcache": (UDP, 11211, 0), "cldap": (UDP, 389, 0), "rtp": (UDP, 0, App.RTP),
}  # fmt: skip
_ICMP_TYPES = {
    ICMP: {
        "Echo (ping) reply": 0, "Destination unreachable": 3, "Source quench": 4, "Redirect": 5,
        "Echo (ping) request": 8, "Router advertisement": 9, "Mobile IP Advertisement": 9, "Router solicitation": 10,
        "Time-to-live exceeded": 11, "Parameter problem": 12, "Timestamp request": 13, "Timestamp reply": 14,
        "Information request": 15, "Information reply": 16, "Address mask request": 17, "Address mask reply": 18,
    },
    ICMPV6: {
        "Destination Unreachable": 1, "Packet Too Big": 2, "Time Exceeded": 3, "Parameter Problem": 4,
        "Echo (ping) request": 128, "Echo (ping) reply": 129, "Multicast Listener Query": 130,
        "Multicast Listener Report Message v2": 143, "Multicast Listener Report": 131, "Multicast Listener Done": 132,
        "Router Solicitation": 133, "Router Advertisement": 134, "Neighbor Solicitation": 135,
        "Neighbor Advertisement": 136, "Redirect": 137,
    },
}  # fmt: skip
_ICMP_CODES = {
    ICMP: {
        "(Host unreachable)": 1, "(Protocol unreachable)": 2, "(Port unreachable)": 3, "(Fragmentation needed)": 4,
        "(Network administratively": 9, "(Host administratively": 10, "(Communication administratively": 13,
        "(Redirect for host)": 1, "(Fragment reassembly": 1,
    },
    ICMPV6: {"(Administratively prohibited)": 1, "(Address unreachable)": 3, "(Port unreachable)": 4},
}  # fmt: skip
_FLAGS = {"FIN": FIN, "SYN": SYN, "RST": RST, "PSH": PSH, "ACK": ACK, "URG": URG}
_UNNAMED_ICMP = 255

# The arrow between the ports varies with the release and with the encoding that the file was saved in.
_ARROW = r"(?:[^\w\s\[]{1,3}|â..|\\342\\206\\222)"
_PORT = r"(?:[a-z][\w-]*\()?([a-z0-9][a-z0-9-]*)\)?"  # 80, http or http(80)
_PORTS = rf"^(?:\[[^\]]*\] ?)*{_PORT} *{_ARROW} *{_PORT}(?: +\[([A-Z<][^\]]*)\])? +(?:Seq=(\d+)|\[|Len=)"
# The commonest form, in a pattern that needs no backtracking and so is several times faster.
_PLAIN_PORTS = r"^([0-9]+) +[>→] +([0-9]+) +(?:\[([A-Z, ]+)\] Seq=([0-9]+)|Len=)"
_REPLY = (
    r"(?i)response|reply|, server|^server|^HTTP/|^DHCP (offer|ack|nak)|^advertise|^ACK\b|^(connect|subscribe) ack"
    r"|associate (accept|reject)|-RSP"
)
_REQUEST = r"(?i)query|request|client|^(GET|POST|PUT|HEAD|NOTIFY|M-SEARCH|CON|NON)\b|^DHCP|^solicit|connect command|-RQ"

TCP_PORTS = sorted({port for transport, port, _ in _DISSECTORS.values() if transport == TCP})
INFO = pl.col("Info")
DISSECTOR = pl.Struct(dict.fromkeys(("protocol", "usual_port", "app"), pl.Int64))


def dissector(name: str) -> dict[str, int | None]:
    """The IP protocol, if the name tells, the server's usual port, and the application."""
    name = name.lower().partition("/")[0]
    stem = name if name in _DISSECTORS or name in PROTOCOLS else name.rstrip("0123456789.").removesuffix("v")
    protocol, port, app = _DISSECTORS.get(stem, (PROTOCOLS.get(stem), 0, App.NONE))
    return {"protocol": protocol, "usual_port": port, "app": int(app)}


def transport(lines: pl.Series) -> list[pl.Series]:
    """The ports, flags and sequence number, as text, of lines like `1 → 2 [SYN] Seq=0`."""
    plain = lines.str.extract_groups(_PLAIN_PORTS).struct.unnest()
    others = plain.to_series().is_null().arg_true()
    rest = lines.gather(others).str.extract_groups(_PORTS).struct.unnest()
    return [a.scatter(others, b) for a, b in zip(plain, rest, strict=True)]


def flags(names: str) -> int | None:
    return sum(flag for name, flag in _FLAGS.items() if name in names) if names else None


def icmp(protocol: int) -> tuple[pl.Expr, pl.Expr]:
    """The ports, with the type and the code in their place for this version of ICMP."""
    applies = pl.col("protocol") == protocol

    def named(port: str, table: dict[str, int], otherwise: int) -> pl.Expr:
        found = pl.when(applies).then(INFO).str.extract(f"({'|'.join(map(pl.escape_regex, table))})")
        number = found.replace_strict(table, default=otherwise, return_dtype=pl.Int64)
        return pl.when(applies).then(number).otherwise(port).alias(port)

    return named("src_port", _ICMP_TYPES[protocol], _UNNAMED_ICMP), named("dst_port", _ICMP_CODES[protocol], 0)


def from_server() -> pl.Expr:
    """Null where the text does not tell."""
    text = pl.when(pl.col("src_port").is_null()).then(INFO)
    return pl.when(text.str.contains(_REPLY)).then(True).when(text.str.contains(_REQUEST)).then(False)


def messages() -> tuple[pl.Expr, pl.Expr]:
    """The packet's `Message`, and how many MQTT messages it publishes."""
    mqtt = pl.when(pl.col("app") == App.MQTT).then(INFO)
    other = pl.when(pl.col("usual_port").is_in([21, 80, 110, 143])).then(INFO)
    message = (
        pl.when(mqtt.str.contains("Malformed Packet", literal=True)).then(int(Message.OTHER))
        .when(mqtt.str.starts_with("Connect Command")).then(int(Message.MQTT_CONNECT))
        .when(mqtt.str.contains("Subscribe Request", literal=True)).then(int(Message.MQTT_SUBSCRIBE))
        .when(mqtt.is_not_null()).then(int(Message.MQTT_OTHER))
        .when(other.str.starts_with("Response: 530")).then(int(Message.LOGIN_FAILURE))
        .when(other.str.contains(r"^HTTP/\S+ 401")).then(int(Message.HTTP_DENIAL))
        .otherwise(int(Message.UNSEEN))
    )  # fmt: skip
    publishes = mqtt.str.count_matches("Publish Message", literal=True).clip(upper_bound=0xFFFF)
    return message.alias("message"), publishes.alias("publishes")
