"""Writes nginx and Apache configuration. Text from a log is escaped, to prevent injection."""

from __future__ import annotations

import math
import re
import string
import zlib
from collections.abc import Iterable
from urllib.parse import quote

from crawlwise.net.verify.ranges import parse_address


def _escaped(text: str) -> str:
    """A regular expression for `text`, free of characters that are special to nginx or Apache."""
    return "".join(
        chr(byte) if re.fullmatch(rb"[\w/-]", bytes([byte])) else f"\\x{byte:02x}"
        for byte in text.encode("utf-8", "replace")
    ).replace("\\x2e", "\\.")


def named(word: str) -> str:
    """A pattern for `word` as a whole name in a header: Googlebot, but not Googlebot-Image."""
    return rf"(?:^|[^\w-]){_escaped(word)}(?![\w-])"


def whole(header: str) -> str:
    # Servers refuse very long configuration lines, and 500 characters are enough to tell headers
    # apart.
    return f"^{_escaped(header[:500])}{'$' * (len(header) <= 500)}"


def _paths(patterns: Iterable[str]) -> str:
    """A regular expression for the start of a request target that matches any of `patterns`."""
    choices = []
    for pattern in dict.fromkeys(patterns):
        text = quote(pattern.removesuffix("$"), safe=string.punctuation, errors="surrogateescape")
        end = r"(?!\S)" if pattern.endswith("$") else ""
        choices.append(r"\S*".join(map(_escaped, re.split(r"\*+", text[:200].rstrip("*")))) + end)
    return rf"(?!/robots\.txt(?!\S))(?:{'|'.join(choices)})"


def refuse_paths(agent: str, patterns: Iterable[str]) -> tuple[str, str]:
    """nginx and Apache snippets that answer 403 if the user agent and the path both match.

    `agent` is a regular expression, and `patterns` are robots.txt patterns. robots.txt itself is
    never refused.
    """
    paths = _paths(patterns)
    nginx = (
        "# in the server block\n"
        'set $crawlwise "";\n'
        f'if ($http_user_agent ~* "{agent}") {{ set $crawlwise $request_uri; }}\n'
        f'if ($crawlwise ~ "^{paths}") {{ return 403; }}'
    )
    return nginx, _rewrite(
        f'%{{HTTP_USER_AGENT}} "{agent}" [NC]', rf'%{{THE_REQUEST}} "^\S+\s+{paths}"'
    )


def refuse_addresses(texts: Iterable[str]) -> tuple[str, str] | tuple[None, None]:
    addresses = [str(address) for address in map(parse_address, texts) if address]
    if not addresses:
        return None, None
    nginx = "\n".join(["# in the server block", *(f"deny {each};" for each in addresses)])
    tests = [f"%{{REMOTE_ADDR}} ={each} [OR]" for each in addresses]
    return nginx, _rewrite(*tests[:-1], tests[-1].removesuffix(" [OR]"))


def slow_down(agent: str, seconds: float) -> str:
    """An nginx snippet that answers 429 to requests that come too soon.

    The lowest rate that nginx supports is one request a minute.
    """
    zone = f"crawlwise_{zlib.crc32(agent.encode()):08x}"
    return (
        "# in the http block\n"
        f'map $http_user_agent ${zone} {{ "~*{agent}" $host; }}\n'
        f"limit_req_zone ${zone} zone={zone}:1m rate={min(math.ceil(60 / seconds), 60_000)}r/m;\n"
        "# in the server block\n"
        f"limit_req zone={zone} burst=2 nodelay;\n"
        "limit_req_status 429; # only once in each block"
    )


def _rewrite(*conditions: str) -> str:
    lines = ["# in the virtual host, with mod_rewrite", "RewriteEngine On"]
    return "\n".join(
        [*lines, *(f"RewriteCond {each}" for each in conditions), "RewriteRule ^ - [F]"]
    )
