"""Keeps a page on the internet from redirecting the tool into the network that it runs in."""

import asyncio
import ipaddress
import socket

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

# IPv6 addresses that stand for the IPv4 address in their last 32 bits: the mapped form, the older compatible form,
# and the prefix of NAT64 gateways.
_IPV4_CARRIERS = [ipaddress.ip_network(prefix) for prefix in ("::ffff:0:0/96", "::/96", "64:ff9b::/96")]


async def enters_private_network(source_host: str, target_host: str) -> bool:
    """Tell whether a redirect leads from a public host to a private one.

    A host with addresses of both kinds counts as public when it is the source, and as private when it is the target.
    A name that does not resolve here counts as public, since only a proxy could reach it.
    """
    if source_host == target_host or all(map(is_public, await addresses_of(target_host))):
        return False
    sources = await addresses_of(source_host)
    return not sources or any(map(is_public, sources))


def is_public(address: Address) -> bool:
    """Tell whether an address is on the internet. Loopback, link-local and the private ranges are not."""
    if isinstance(address, ipaddress.IPv6Address):
        if any(address in carrier for carrier in _IPV4_CARRIERS):
            return is_public(ipaddress.IPv4Address(address.packed[-4:]))
        if address.is_site_local:
            return False
    return address.is_global and not address.is_multicast


async def addresses_of(host: str) -> list[Address]:
    """Resolve a host as a connection would, which also reads spellings such as 127.1 and 2130706433."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except socket.gaierror:
        return []
    return [ipaddress.ip_address(entry[4][0]) for entry in found]
