"""Makes one visit, with the visitor's own headers and cookies.

Every request goes through the polite policy, including each redirect.
"""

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
    """Fetches pages and robots.txt files for visitors.

    `logins` maps an origin to the `user:password` that the user wrote in one of its URLs.
    """

    def __init__(self, policy: Policy, *, own_site: bool, logins: Mapping[str, bytes]) -> None:
        self.policy = policy
        self.own_site = own_site
        self.renderer: Renderer | None = None
        self._logins = logins

    def page(self, url: str, session: Session, site_urls: Collection[str]) -> View:
        """Fetch a page, and follow redirects that stay on the sites of `site_urls`.

        A redirect to any other site is not followed, because the redirect itself is enough
        evidence.
        """
        here = url
        for _ in range(MAX_HOPS + 1):
            try:
                view = self._load(here, session, url)
            except VisitError as error:
                stayed = addresses.same_site(here, url) and not isinstance(error, DisallowedError)
                if here == url or stayed:
                    raise
                view = View(url=url, status=None, notes=(f"A redirect was not followed: {error}",))
            if view.onward is None:
                return _with_redirect(view, here, url)
            here = view.onward
            if not any(addresses.same_site(here, site_url) for site_url in site_urls):
                return _with_redirect(View(url=url, status=None), here, url)
        # A search visitor sends its referrer with every request. So a site that redirects by
        # referrer may do so again and again, and that is evidence, not an error.
        if session.visitor.from_search:
            return _with_redirect(View(url=url, status=None), here, url)
        raise VisitError(f"more than {MAX_HOPS} redirects")

    def robots_txt(self, url: str, session: Session, site_urls: Collection[str]) -> View:
        for _ in range(MAX_HOPS + 1):
            fetched = self.get(url, session, url)
            if not fetched.hops:
                return read_robots_txt(fetched)
            url = fetched.hops[0].location
        raise VisitError(f"more than {MAX_HOPS} redirects")

    def crawler_allowed(self, visitor: Visitor, url: str) -> bool | None:
        """Whether robots.txt allows `url` for this crawler, or None if it could not be read."""
        terms = self.policy.terms(url)
        if visitor.crawler is None or not terms.available:
            return None
        return visitor.crawler.read(terms.robots).allows(url)

    def get(self, url: str, session: Session, page_url: str) -> Fetched:
        """Send one request. A redirect is not followed: it is the only item of `hops`."""
        try:
            self._check_robots_txt(url, session.visitor, page_url)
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

    def _check_robots_txt(self, url: str, visitor: Visitor, page_url: str) -> None:
        """Raise DisallowedError for the robots.txt rules that the policy does not check.

        The policy checks the rules for Crawlwise. When we send a crawler's name, we also obey the
        rules for that crawler. With `own_site` the policy checks no rules, so the rules of other
        sites are checked here.
        """
        if not self.own_site:
            if self.crawler_allowed(visitor, url) is False and not url.endswith("/robots.txt"):
                raise DisallowedError(f"robots.txt disallows {url} for {visitor.name}")
        elif not addresses.same_site(url, page_url) and not self.policy.terms(url).rules.allows(
            url
        ):
            raise DisallowedError(f"robots.txt disallows {url}, which is on another site")

    def _load(self, url: str, session: Session, page_url: str) -> View:
        fetched = self.get(url, session, page_url)
        if fetched.hops:
            return View(url=url, status=fetched.status, onward=fetched.hops[0].location)
        sent_headers = (session.headers["User-Agent"], SEARCH_ENGINE)
        if self.renderer and fetched.ok and is_html(fetched):
            shown = self.renderer.render(fetched, session, partial(self.get, page_url=page_url))
            view = read_page(fetched, sent_headers=sent_headers, rendered=shown.markup)
            view = replace(view, onward=shown.redirects_to or view.onward, notes=shown.notes)
        else:
            view = read_page(fetched, sent_headers=sent_headers)
        if fetched.truncated:
            note = f"Only the first {MAX_BYTES >> 20} MiB of the page were compared."
            view = replace(view, notes=(*view.notes, note))
        return view


def _with_redirect(view: View, here: str, page_url: str) -> View:
    redirect = addresses.redirect(here, page_url)
    return replace(view, items=(redirect, *view.items)) if redirect else view
