"""Finds the hosts to name in links and announcements."""

from ipaddress import ip_address

import ifaddr


def reachable(bound: str) -> list[str]:
    """Return where other devices find a server that is bound to this address, in the order of the system's adapters."""
    wanted = ip_address(bound)
    if not wanted.is_unspecified:
        return [bound]
    listed = [one.ip for adapter in ifaddr.get_adapters() for one in adapter.ips]  # IPv6 comes with its scope.
    own = [ip_address(ip if isinstance(ip, str) else ip[0]) for ip in listed]
    usable = [address for address in own if address.version == wanted.version and not address.is_link_local]
    return [str(address) for address in usable if not address.is_loopback]
