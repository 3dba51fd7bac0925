"""The log formats that have one JSON object on each line. Each is recognised by its keys."""

from __future__ import annotations

import json
from collections.abc import Mapping

from crawlwise.audit.logs.formats import LogFormat, literal, request_fields, with_query

# For each field, the keys to try, in order. A slash steps into an object or an array. If a line has
# the key under "headers", the server logs all headers, so a missing header was not sent.
_JSON_KEYS = {
    "Caddy JSON": {
        "peer": "request/remote_ip request/remote_addr request/client_ip",
        "forwarded": "request/headers/X-Forwarded-For request/client_ip",
        "host": "request/host",
        "time": "ts",
        "method": "request/method",
        "target": "request/uri",
        "status": "status",
        "bytes": "size",
        "referrer": "request/headers/Referer/0",
        "agent": "request/headers/User-Agent/0",
        "headers": "request/headers",
    },
    "Traefik JSON": {
        "peer": "ClientAddr ClientHost",
        "forwarded": "request_X-Forwarded-For ClientHost",
        "host": "RequestHost RequestAddr",
        "time": "StartUTC StartLocal time",
        "method": "RequestMethod",
        "target": "RequestPath",
        "status": "DownstreamStatus OriginStatus",
        "bytes": "DownstreamContentSize",
        "referrer": "request_Referer",
        "agent": "request_User-Agent",
        "headers": "request_X-Forwarded-Host",
    },
    "Cloudflare JSON": {
        "peer": "ClientIP",
        "host": "ClientRequestHost",
        "time": "EdgeStartTimestamp EdgeEndTimestamp",
        "method": "ClientRequestMethod",
        "target": "ClientRequestURI ClientRequestPath",
        "status": "EdgeResponseStatus",
        "bytes": "EdgeResponseBytes EdgeResponseBodyBytes",
        "referrer": "ClientRequestReferer",
        "agent": "ClientRequestUserAgent",
    },
    # nginx has no fixed keys. These are its variables' names, and their usual short forms.
    "nginx JSON": {
        "peer": "remote_addr remote_address remote_ip client_ip clientip client ip",
        "forwarded": "http_x_forwarded_for x_forwarded_for forwarded_for xff http_cf_connecting_ip",
        "host": "host http_host vhost server_name",
        "time": "msec time_iso8601 time_local time timestamp @timestamp ts datetime",
        "request": "request",
        "method": "request_method method",
        "target": "request_uri request_url url uri request_path path request",
        "query": "args query_string query",
        "status": "status status_code response_status response",
        "bytes": "body_bytes_sent bytes_sent bytes size",
        "referrer": "http_referer http_referrer referer referrer",
        "agent": "http_user_agent user_agent user-agent useragent userAgent agent ua",
    },
}


def _json_format(name: str, keys: Mapping[str, str]) -> LogFormat:
    pointers = [literal(f"/{key}") for each in keys.values() for key in each.split()]
    places = iter(range(1, len(pointers) + 1))
    fields = {
        field: f"coalesce({', '.join(f'found[{next(places)}]' for _ in each.split())})"
        for field, each in keys.items()
    }
    steps = [
        f"CASE WHEN json_valid(line) THEN json_extract_string(line, [{', '.join(pointers)}]) END"
        " AS found"
    ]
    if query := fields.pop("query", None):
        fields["target"] = with_query(fields["target"], query)
    if "request" in fields:
        # Prefer the request line, because `uri` is the path after nginx's rewrites, without the
        # query.
        steps.append(f"string_split({fields.pop('request')}, ' ') AS request")
        for field, value in request_fields("request").items():
            fields[field] = f"coalesce({value}, {fields[field]})"
    if headers := fields.pop("headers", None):
        fields["agent"] = f"coalesce({fields['agent']}, CASE WHEN {headers} NOT NULL THEN '' END)"
    if forwarded := fields.get("forwarded"):
        # A header that was sent twice is logged as an array. Keep all its values, because the
        # address that the proxy added is in the last one.
        fields["forwarded"] = rf"""regexp_replace({forwarded}, '^\["|"\]$|"', '', 'g')"""
    return LogFormat(name, tuple(steps), fields, "json")


_JSON_FORMATS = {name: _json_format(name, keys) for name, keys in _JSON_KEYS.items()}


def json_format(line: str) -> LogFormat | None:
    """The format whose keys this line has."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    for name, keys in _JSON_KEYS.items():
        if all(_has_any(record, keys[field]) for field in ("peer", "time", "target", "status")):
            return _JSON_FORMATS[name]
    return None


def _has_any(record: Mapping[str, object], keys: str) -> bool:
    for key in keys.split():
        value: object = record
        for step in key.split("/"):
            value = value.get(step) if isinstance(value, dict) else None
        if value is not None:
            return True
    return False
