"""The W3C extended format of IIS and CloudFront, in which a `#Fields` line names the columns."""

from __future__ import annotations

import re

from crawlwise.audit.logs.formats import LogFormat, literal, with_query
from crawlwise.errors import InputError
from crawlwise.text import listing

W3C_HEADER = re.compile(r"^#Fields:[ \t]*(.*)$", re.MULTILINE | re.IGNORECASE)

_W3C_NAMES = {
    "peer": ("c-ip",),
    "forwarded": ("x-forwarded-for", "cs(x-forwarded-for)"),
    "host": ("x-host-header", "cs-host", "cs(host)"),
    "method": ("cs-method",),
    "target": ("cs-uri-stem", "cs-uri"),
    "status": ("sc-status",),
    "bytes": ("sc-bytes",),
    "referrer": ("cs(referer)",),
    "agent": ("cs(user-agent)",),
}


def w3c_format(header: str) -> LogFormat:
    """The format that a `#Fields:` line declares, in IIS's spelling or CloudFront's."""
    names = header.lower().split()
    cell = {name: f"cell[{place}]" for place, name in enumerate(names, 1)}
    missing = [
        name for name in ("date", "time", "c-ip", "cs-uri-stem", "sc-status")
        if name not in cell and not (name == "cs-uri-stem" and "cs-uri" in cell)
    ]  # fmt: skip
    if missing:
        raise InputError(f"its #Fields line lacks {listing(missing)}, which the audit needs")
    fields = {
        field: next((cell[name] for name in choices if name in cell), "NULL")
        for field, choices in _W3C_NAMES.items()
    }
    fields["time"] = (
        f"CASE WHEN len(cell) >= {len(names)} THEN {cell['date']} || ' ' || {cell['time']} END"
    )
    if query := cell.get("cs-uri-query"):
        fields["target"] = with_query(fields["target"], query)
    cloudfront = "x-edge-location" in cell
    for field in ("agent", "forwarded"):
        text = f"CAST({fields[field]} AS VARCHAR)"
        fields[field] = _percent_decoded(text) if cloudfront else _without_pluses(text)
    if cloudfront:
        # CloudFront percent-encodes these characters although they are valid in a URL. It also
        # encodes a percent sign a second time.
        for char in "~'[]%":
            fields["target"] = f"replace({fields['target']}, '%{ord(char):X}', {literal(char)})"
    split = "string_split(trim(line), CASE WHEN contains(line, chr(9)) THEN chr(9) ELSE ' ' END)"
    return LogFormat("CloudFront" if cloudfront else "IIS", (f"{split} AS cell",), fields, "w3c")


def _percent_decoded(text: str) -> str:
    return (
        f"coalesce(try(url_decode(replace({text}, '%2520', '%20'))), replace({text}, '%20', ' '))"
    )


def _without_pluses(text: str) -> str:
    """SQL that turns each plus back into a space, because IIS logs a space as a plus.

    A real plus looks the same, so only the customary one before a URL (`+http`) is kept.
    """
    spaced = f"replace({text}, '+', ' ')"
    return f"replace(replace({spaced}, '  http', ' +http'), '( http', '(+http')"
