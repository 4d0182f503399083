"""Which addresses only a named person may block."""

from collections.abc import Iterable, Sequence
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network

import sqlalchemy as sa

from wardwatch.knowledge.inventory import checked_address, ip_of
from wardwatch.knowledge.sightings import PRIVATE
from wardwatch.knowledge.tables import devices
from wardwatch.traffic.records import UNKNOWN

# A waiver is for one device. It lapses when another takes the address, since that may be a pump.
IS_PROTECTED = devices.c.waived_mac.is_distinct_from(sa.func.coalesce(devices.c.mac, UNKNOWN))


def protected_among(
    connection: sa.Connection, site: str, ips: Sequence[str], networks: Iterable[IPv4Network | IPv6Network]
) -> list[str]:
    """The inventory decides. What it does not list is protected if it is on the hospital's own networks."""
    addresses, own = list(map(checked_address, ips)), [*map(ip_network, PRIVATE), *networks]
    listed = sa.select(devices.c.address, IS_PROTECTED).where(devices.c.site == site, devices.c.address.in_(addresses))
    decided = dict(connection.execute(listed).all())

    def is_own(address: bytes) -> bool:
        plain = ip_address(ip_of(address))
        return any(plain in network for network in own)

    return [ip for ip, address in zip(ips, addresses, strict=True) if decided.get(address, is_own(address))]
