"""Seeded damage: to bytes, to the words of a text, and to the values of a JSON document."""

import json
import re

EDGE_BYTES = [b"\0", b"\xff", b"\x7f", b"\x80", b"\xff" * 4, b"\0" * 4, b"\x7f\xff\xff\xff", b"\xff\xff\xff\x7f"]
EDGE_BYTES += [b"\xff" * 8, b"\x08\x00", b"\x86\xdd", b"\x81\x00", b"\x88\x47", b"\x45", b"\x60", b"\x2f", b"\x2c"]
EDGE_WORDS = [
    *("", "-", " ", "0", "-1", "0.5", "-0", "255", "256", "65536", "2147483647", "2147483648", "4294967296", "9" * 19),
    *("9" * 400, "1e18", "1e308", "1e999", "1e-320", "nan", "inf", "-inf", "0x", "0xffffffffffffffffff", "null"),
    *("::", "::ffff:1.2.3.4", "255.255.255.255", "0.0.0.0", "ff02::1", "ff:ff:ff:ff:ff:ff", "arp", "icmp", "udp"),
    *("0000-00-00", "9999-12-31T23:59:60Z", "1969-12-31 23:59:59", "31/02/2026 1:2:3", "24:00:00", "netflow"),
    *('"', '""', "'", "\\", "\n", "\r", "\t", ",", ";", "\0", "{", "[", "[" * 99, "}", "²", "İ", "\ufeff", "^.*$", "*"),
    *("{}", "%s", "x" * 5000, "true", "#fields"),
]  # fmt: skip
EDGE_VALUES = [None, True, 0, -1, 1, 255, 256, 2**31, 2**63, 10**30, 10**400, 0.5, 1e308, float("nan"), float("inf")]
EDGE_VALUES += ["", "x", "\0", "\ud800", "^.*$", "=" * 5, "9" * 5000, [], {}, [[]], [None], [0] * 300, {"": None}]


def damage_bytes(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 4, 16, 1 + len(content) // 200])):
        at, other = (rng.randrange(min(len(content), rng.choice([200, len(content)])) + 1) for _ in range(2))
        piece = rng.choice([rng.choice(EDGE_BYTES), rng.randbytes(1), content[other : other + rng.randrange(64)]])
        content[at : at + (len(piece) if rng.random() < 0.9 else rng.randrange(16))] = piece
    return bytes(content[: rng.randrange(len(content) + 1)] if rng.random() < 0.1 else content)


def damage_words(content, rng):
    words = re.split(r'([\t\n,"]|": ?)' if rng.random() < 0.7 else r"(\W)", content.decode(errors="replace"))
    for _ in range(rng.choice([1, 1, 2, 4, 12])):
        at, new = rng.randrange(len(words)), rng.choice(EDGE_WORDS if rng.random() < 0.8 else words)
        if rng.random() < 0.2:  # a whole column
            words = [new if word == words[at] else word for word in words]
        words[at] = new
    return "".join(words).encode()


def damage_json(content, rng):
    """Goes down to a random depth, also into JSON within a string, and replaces or removes what it finds there."""

    def changed(value):
        if isinstance(value, str) and value.startswith("{") and rng.random() < 0.8:
            return json.dumps(changed(json.loads(value)))
        if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
            return rng.choice(EDGE_VALUES)
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if rng.random() < 0.1:
            del value[key]
        else:
            value[key] = changed(value[key])
        return value

    return json.dumps(changed(json.loads(content))).encode()


def damage_text(content, rng):
    return rng.choice([damage_bytes, damage_words, damage_words, damage_words])(content, rng)
