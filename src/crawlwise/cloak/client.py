"""One visit: a visitor's own headers and cookies, every hop on the polite policy."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import httpx2

from crawlwise.cloak import addresses
from crawlwise.cloak.reading import is_html, read_page, read_robots_txt
from crawlwise.cloak.session import (
    MAX_BYTES,
    MAX_HOPS,
    DisallowedError,
    PostponedError,
    Session,
    VisitError,
)
from crawlwise.cloak.view import View
from crawlwise.cloak.visitors import SEARCH_ENGINE, Visitor
from crawlwise.errors import InputError
from crawlwise.net.http.fetch import Fetched
from crawlwise.net.policy import ForbiddenError, Policy, RefusedError, TryLaterError
from crawlwise.urls import origin_of

if TYPE_CHECKING:
    from crawlwise.cloak.render import Renderer


class Client:
    """`logins` maps an origin to the `user:password` that was written in a URL of it."""

    def __init__(self, policy: Policy, *, own_site: bool, logins: Mapping[str, bytes]) -> None:
        self.policy = policy
        self.own_site = own_site
        self.renderer: Renderer | None = None
        self._logins = logins

    def page(self, url: str, session: Session, homes: Collection[str]) -> View:
        """Follow redirects within `homes`. One that leaves them is evidence enough as it is."""
        here = url
        for _ in range(MAX_HOPS + 1):
            try:
                view = self._step(here, session, url)
            except VisitError as error:
                stayed = addresses.same_site(here, url) and not isinstance(error, DisallowedError)
                if here == url or stayed:
                    raise
                view = View(url=url, status=None, notes=(f"A redirect was not followed: {error}",))
            if view.onward is None:
                return _arrived(view, here, url)
            here = view.onward
            if not any(addresses.same_site(here, home) for home in homes):
                return _arrived(View(url=url, status=None), here, url)
        if session.visitor.from_search:  # A rule that goes by the referrer meets it at every hop.
            return _arrived(View(url=url, status=None), here, url)
        raise VisitError(f"more than {MAX_HOPS} redirects")

    def robots_txt(self, url: str, session: Session, homes: Collection[str]) -> View:
        for _ in range(MAX_HOPS + 1):
            fetched = self.get(url, session, url)
            if not fetched.hops:
                return read_robots_txt(fetched)
            url = fetched.hops[0].location
        raise VisitError(f"more than {MAX_HOPS} redirects")

    def crawler_allowed(self, visitor: Visitor, url: str) -> bool | None:
        """What robots.txt tells this crawler, or None if the file could not be read."""
        terms = self.policy.terms(url)
        if visitor.crawler is None or not terms.available:
            return None
        return visitor.crawler.read(terms.robots).allows(url)

    def get(self, url: str, session: Session, asked: str) -> Fetched:
        """One request. A redirect comes back as the only one of `hops`."""
        try:
            self._obey(url, session.visitor, asked)
            request = httpx2.Request("GET", url)
            session.cookies.set_cookie_header(request)
            cookie = request.headers.get("cookie", "")
            headers = dict(session.headers)
            if cookie and cookie.isascii() and cookie.isprintable():
                headers["Cookie"] = cookie
            login = self._logins.get(origin_of(url))
            target = str(request.url.copy_with(userinfo=login)) if login else url
            fetched = self.policy.fetch(
                target, headers=headers, max_bytes=MAX_BYTES, max_redirects=0
            )
        except ForbiddenError as error:
            raise DisallowedError(str(error)) from error
        except TryLaterError as error:
            raise PostponedError(str(error)) from error
        except (RefusedError, InputError, ValueError, httpx2.InvalidURL) as error:
            raise VisitError(str(error)) from error
        if fetched.error and not fetched.hops:
            raise VisitError(fetched.error)
        cookies = [(key, text) for key, text in fetched.headers.raw if key.lower() == b"set-cookie"]
        session.cookies.extract_cookies(httpx2.Response(200, headers=cookies, request=request))
        return fetched

    def _obey(self, url: str, visitor: Visitor, asked: str) -> None:
        """The policy holds us to our own rules. In a crawler's name we keep that one's too."""
        if not self.own_site:
            if self.crawler_allowed(visitor, url) is False and not url.endswith("/robots.txt"):
                raise DisallowedError(f"robots.txt disallows {url} for {visitor.name}")
        elif not addresses.same_site(url, asked) and not self.policy.terms(url).rules.allows(url):
            raise DisallowedError(f"robots.txt disallows {url}, which is on another site")

    def _step(self, url: str, session: Session, asked: str) -> View:
        fetched = self.get(url, session, asked)
        if fetched.hops:
            return View(url=url, status=fetched.status, onward=fetched.hops[0].location)
        echoes = (session.headers["User-Agent"], SEARCH_ENGINE)
        if self.renderer and fetched.ok and is_html(fetched):
            shown = self.renderer.render(fetched, session, partial(self.get, asked=asked))
            view = read_page(fetched, echoes=echoes, rendered=shown.markup)
            view = replace(view, onward=shown.onward or view.onward, notes=shown.notes)
        else:
            view = read_page(fetched, echoes=echoes)
        if fetched.truncated:
            note = f"Only the first {MAX_BYTES >> 20} MiB of the page were compared."
            view = replace(view, notes=(*view.notes, note))
        return view


def _arrived(view: View, here: str, asked: str) -> View:
    redirect = addresses.redirect(here, asked)
    return replace(view, items=(redirect, *view.items)) if redirect else view
