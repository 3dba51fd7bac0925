import ipaddress
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlwise.errors import InputError
from crawlwise.net.verify.ranges import AddressSet, parse_address, parse_ranges
from tests.support.programs import shared

PREFIXES = [{"ipv4Prefix": "192.0.2.0/27"}, {"ipv6Prefix": "2001:db8::/64"}]
STANDARD = json.dumps({"creationTime": "2026-08-20T14:45:59.000000", "prefixes": PREFIXES})


@pytest.mark.parametrize(
    "text",
    [
        STANDARD,
        STANDARD.replace("/", "\\/"),
        f"<html><p>Version 1.2.3.4</p><code>{STANDARD.replace(chr(34), '&quot;')}</code></html>",
        "# Not 198.51.100.1\n\n192.0.2.0/27 # ours\n  2001:DB8::/64\n",
        "192.0.2.0-192.0.2.31\n2001:db8:: - 2001:db8::ffff:ffff:ffff:ffff\n",
        "Saved 10.03.2026 at 12:30\n192.0.2.0/255.255.255.224\nallow 2001:db8::/64;",
        "192.0.2.0 255.255.255.224\n2001:db8::/64",
        json.dumps({"note": "see #1", "prefixes": PREFIXES}),
        'network;note\n"192.0.2.0/27";a\n2001:db8::/64;b\n',
    ],
)
def test_shapes(text):
    assert list(map(str, parse_ranges(text, "list").networks)) == ["192.0.2.0/27", "2001:db8::/64"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (STANDARD[:-30], "cut off"),
        (STANDARD[: STANDARD.index("}") + 1], "cut off"),
        ("192.0.2.1\n198.51.100.*", r"100.\*, which is not a network"),
        ("192.0.2.1\n198.51.100.1-9", "100.1-9, which is not a network"),
        ("192.0.2.1\n198.51.100/24", "100/24, which is not a network"),
        ("192.0.2.9 - 192.0.2.1", "not a network"),
        ('{"prefixes": []}', "no addresses"),
        ("<html>Your address, 192.0.2.1, is blocked.</html>", "no addresses"),
        ("192.0.2.0/27\n192.0.2.300", "192.0.2.300, which is not a network"),
    ],
)
def test_what_is_no_whole_list_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_ranges(text, "list")


@pytest.mark.parametrize(("name", "count"), [("googlebot", 315), ("bingbot", 29), ("ccbot", 5)])
def test_published_lists(name, count):
    assert len(parse_ranges(shared(f"corpus/ranges/{name}.json").read_text(), name)) == count


@pytest.mark.parametrize(
    "text", ["192.0.2.1", " 192.0.2.1:80", "::ffff:192.0.2.1", "[::ffff:c000:201]:1"]
)
def test_spellings_of_an_address(text):
    assert str(parse_address(text)) == "192.0.2.1"


ADDRESSES = st.ip_addresses(network="192.0.2.0/24") | st.ip_addresses(network="2001:db8::/120")
NETWORKS = st.builds(
    lambda address, bits: ipaddress.ip_network((address, address.max_prefixlen - bits), False),
    ADDRESSES,
    st.integers(0, 7),
)


@given(st.lists(NETWORKS, min_size=1), ADDRESSES)
def test_a_parsed_list_holds_what_its_networks_hold(networks, address):
    parsed = parse_ranges(json.dumps([str(each) for each in networks]), "list")
    assert (address in parsed) == any(address in each for each in networks)
    assert address not in AddressSet()
