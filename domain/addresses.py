import ipaddress

# These carry an IPv4 address in their last 32 bits, to which a gateway passes the packet.
_CARRYING_IPV4 = [ipaddress.ip_network(network) for network in ("::ffff:0:0/96", "64:ff9b::/96", "::/96")]


def is_public(host: str) -> bool:
    """Whether the server may send to this IP address at a user's word."""
    address = ipaddress.ip_address(host)
    if isinstance(address, ipaddress.IPv6Address):
        if address.is_site_local:
            return False
        carried = any(address in network for network in _CARRYING_IPV4)
        address = ipaddress.IPv4Address(address.packed[-4:]) if carried else address.sixtofour or address
    return address.is_global and not address.is_multicast
