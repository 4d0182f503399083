"""One address or MAC, between text and the integers of the record tables. `address_columns` does whole columns."""

from ipaddress import IPv4Address, IPv6Address, ip_address

from wardwatch.traffic.records import IPV4_PREFIX, UNKNOWN


def ip_text(hi: int, lo: int) -> str:
    hi, lo = int(hi), int(lo)
    if hi == 0 and lo >> 32 == IPV4_PREFIX >> 32:
        return str(IPv4Address(lo - IPV4_PREFIX))
    return str(IPv6Address(hi << 64 | lo))


def ip_halves(text: str) -> tuple[int, int]:
    """Raises ValueError for anything but an IPv4 or IPv6 address."""
    address = ip_address(text.strip())
    return (0, IPV4_PREFIX | int(address)) if address.version == 4 else divmod(int(address), 1 << 64)


def mac_text(value: int) -> str | None:
    return None if value == UNKNOWN else int(value).to_bytes(6).hex(":")
