"""The headers that a user adds to a crawl's requests, and keeping the secret ones secret."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import httpx2

from crawlwise.errors import InputError
from crawlwise.net.http.fetch import Fetched
from crawlwise.urls import origin_of

HIDDEN = "(hidden)"

# Any other header may be a credential, since sites name theirs as they like.
_PUBLIC = frozenset({"accept", "accept-language", "cache-control", "from"})
_SET_BY_THE_CRAWL = re.compile(
    r"accept-encoding|connection|content-length|host|range|signature(-input|-agent)?"
    r"|transfer-encoding"
)
_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
# The secret part of "Bearer TOKEN" or of "session=TOKEN; theme=dark".
_TOKEN = re.compile(r"[^\s;,=]{8,}+(?!=[^\s;,=])")


def check_headers(headers: Mapping[str, str]) -> None:
    """No message quotes a value, or a name that is not valid: either may be a secret."""
    for name, value in headers.items():
        if not _NAME.fullmatch(name):
            raise InputError("A name in `headers` is not valid. Write one such as X-Api-Key.")
        if name.lower() == "user-agent":
            raise InputError("Give the User-Agent as `user_agent`, and not in `headers`.")
        if _SET_BY_THE_CRAWL.fullmatch(name.lower()):
            raise InputError(f"`headers` cannot set {name}, because the crawl depends on it.")
        if not (isinstance(value, str) and value.isascii() and value.isprintable()):
            raise InputError(
                f"The value of {name} cannot be sent: use printable ASCII on one line."
            )


def has_credentials(headers: Mapping[str, str]) -> bool:
    return not _PUBLIC.issuperset(map(str.lower, headers))


class ExtraHeaders:
    """Credentials go only to `origins`. The other headers go to every host."""

    def __init__(
        self, headers: Mapping[str, str], origins: Collection[str], report: Callable[[str], object]
    ) -> None:
        self._all = {name: value.strip() for name, value in headers.items()}
        self._public = {name: value for name, value in self._all.items() if name.lower() in _PUBLIC}
        secret = {name: value for name, value in self._all.items() if name not in self._public}
        self._secret_names = {name.lower() for name in secret}
        self._tokens = [it.encode() for value in secret.values() for it in _TOKEN.findall(value)]
        self._origins = origins
        self._report = report
        self._has_reported = False

    def for_url(self, url: str) -> Mapping[str, str]:
        if not self._secret_names or origin_of(url) in self._origins:
            return self._all
        if not self._has_reported:
            self._has_reported = True
            self._report(
                f"{origin_of(url)} is crawled without the credentials in `headers`, because no "
                "start URL has that scheme, host and port."
            )
        return self._public

    def fit_to_store(self, reply: Fetched) -> Fetched:
        """A reply may repeat a credential, or exchange it for a cookie that is just as secret."""
        if not self._secret_names:
            return reply
        hide = self._without_secrets
        return replace(
            reply, headers=hide(reply.headers), request_headers=hide(reply.request_headers)
        )

    def _without_secrets(self, headers: httpx2.Headers) -> httpx2.Headers:
        names = {*self._secret_names, "set-cookie"}
        return httpx2.Headers(
            [
                (name, HIDDEN.encode())
                if name.decode("latin-1").lower() in names
                or any(it in value for it in self._tokens)
                else (name, value)
                for name, value in headers.raw
            ]
        )
