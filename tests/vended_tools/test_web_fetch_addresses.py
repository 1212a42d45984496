"""The check on redirects, as a function. Every host here is a number, so nothing is looked up or connected to."""

from importlib import import_module
from ipaddress import ip_address

import pytest

addresses = import_module("strands.vended_tools.web_fetch._addresses")

PUBLIC = "93.184.215.14"
PRIVATE = [
    *("127.0.0.1", "127.1", "2130706433", "0x7f000001", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1"),
    *("169.254.0.1", "100.64.0.1", "224.0.0.1", "::1", "::", "fe80::1", "fd00::1", "fec0::1"),
    *("::ffff:127.0.0.1", "::ffff:100.64.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1"),
]


@pytest.mark.parametrize("host", PRIVATE)
async def test_only_the_step_from_public_to_private_is_refused(host):
    assert await addresses.enters_private_network(PUBLIC, host)
    assert not await addresses.enters_private_network(host, PUBLIC)
    assert not await addresses.enters_private_network("10.9.9.9", host)


@pytest.mark.parametrize("host", ["93.184.215.15", "2606:2800::1", f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}"])
async def test_a_public_target_is_allowed(host):
    assert not await addresses.enters_private_network(PUBLIC, host)


@pytest.mark.parametrize(
    "source, target, refused",
    [("public", "mixed", True), ("mixed", "private", True), ("unknown", "private", True), ("public", "unknown", False)],
)
async def test_names_with_several_addresses_or_none(monkeypatch, source, target, refused):
    names = {"public": [PUBLIC], "private": ["10.0.0.1"], "mixed": [PUBLIC, "10.0.0.1"], "unknown": []}

    async def look_up(host):
        return [ip_address(address) for address in names[host]]

    monkeypatch.setattr(addresses, "addresses_of", look_up)
    assert await addresses.enters_private_network(source, target) is refused
