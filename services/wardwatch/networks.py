"""Addresses and subnets as people type them."""

from ipaddress import IPv4Network, IPv6Network, ip_network

Network = IPv4Network | IPv6Network


def network_of(text: str) -> Network:
    """Raises ValueError for anything else, and for 10.0.4.17/16, which may be a slip for something far narrower."""
    if "%" in text:  # Python takes any text for an IPv6 zone.
        raise ValueError("a zone")
    network = ip_network(text.strip())
    if isinstance(network, IPv6Network) and (mapped := network.network_address.ipv4_mapped):
        return IPv4Network((mapped, network.prefixlen - 96))
    return network


def network_text(network: Network) -> str:
    return str(network.network_address if network.num_addresses == 1 else network)
