"""Replaces the Python argument names in the library's messages with command-line flags.

The library writes an argument's name in backticks, but the user of a command needs the flag.
"""

from __future__ import annotations

import re

_FLAGS = {
    "address": "--ip",
    "agent": "--agent",
    "also": "--also",
    "block": "--block",
    "content_types": "--content-type",
    "crawlers": "--crawler",
    "delays": "--host-delay",
    "dialect": "--dialect",
    "dns": "--dns",
    "encoding": "--encoding",
    "exclude": "--exclude",
    "exempt_addresses": "--exempt-address",
    "exempt_agents": "--exempt-agent",
    "git_history": "--git-history",
    "headers": "--header",
    "hosts": "--host",
    "include": "--include",
    "keys": "--keys",
    "log_format": "--log-format",
    "max_delay": "--max-delay",
    "max_pages": "--max-pages",
    "max_sitemaps": "--max-sitemaps",
    "memory_mb": "--memory",
    "name": "--name",
    "obtained": "--ranges",
    "offline": "--offline",
    "own_site": "--own-site",
    "own_traffic": "--own-traffic",
    "port": "--port",
    "portable": "--portable",
    "purpose": "--purpose",
    "refuse_fakes": "--refuse-fakes",
    "render": "--render",
    "replay_logs": "--replay",
    "report_only": "--report-only",
    "robots": "--robots",
    "since": "--since",
    "site_list": "--sites",
    "slow": "--slow",
    "state": "--state",
    "status": "--status",
    "stay_under": "--stay-under",
    "store": "--store",
    "trust_unverified": "--trust-unverified",
    "trusted_proxies": "--trusted-proxy",
    "url_list": "--urls",
    "until": "--until",
    "use_catalogue": "--catalogue",
    "user_agent": "--user-agent",
    "warc": "--warc",
    "when": "--date",
}
_ARGUMENT = re.compile(r"`(\w+)`")


def with_flags(message: str) -> str:
    """`message` with each of the library's arguments replaced by the flag that sets it."""
    return _ARGUMENT.sub(lambda match: _FLAGS.get(match[1], match[0]), message)
