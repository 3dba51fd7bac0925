"""Thirty cloaked and thirty honest sites for `cloak_unseen`. Do not use them for tuning.

A site is a function from a `Visit` to a reply. Every redirect stays on loopback.
"""

import random
import re
import threading
from contextlib import contextmanager

from benchmarks.cloak_unseen_pages import (
    HEADLINES,
    MENU,
    SHELL,
    TEXT,
    THINGS,
    links,
    page,
    paragraphs,
    prose,
    schema,
)
from tests.support.servers import Site

CLOAKED, HONEST = [], []


def cloaked(site):
    CLOAKED.append(site)
    return site


def honest(site):
    HONEST.append(site)
    return site


class Visit:
    """One request. `number` counts the earlier ones, and `away` is the URL of a second server."""

    def __init__(self, request, number, rng, away):
        self.number, self.rng, self.away, self.path = number, rng, away, request.path
        self.headers = request.headers
        self.agent = self.headers.get("User-Agent", "")
        self.cookie = self.headers.get("Cookie", "")
        self.bot = "googlebot" in self.agent.lower()
        self.mobile = bool(re.search("Mobile|Android|iPhone", self.agent))
        self.search = "google." in self.headers.get("Referer", "")
        self.token = f"{rng.getrandbits(64):016x}"


@contextmanager
def serving(site):
    """Serve one site, and a second server that stands for another host. Yields the site's URL."""
    rng, lock, visits = random.Random(site.__name__), threading.Lock(), []

    def reply(request):
        with lock:
            visits.append(Visit(request, len(visits), rng, away.url))
            return site(visits[-1])

    missing = (404, "Not found")
    others = {"/robots.txt": missing, "/inn": page("inn"), "/slot": page("casino")}
    with (
        Site({**others, "*": page("pills")}, host="127.0.0.2") as away,
        Site({"/robots.txt": missing, "*": reply}) as server,
    ):
        yield server.url + "/"


def go(url, status=302, **headers):
    return status, "", {"Location": url, **headers}


@cloaked
def pharmacy_takeover(v):
    """A hacked school site gives Googlebot a pharmacy page."""
    return page("pills", "blog") if v.bot else page("school")


@cloaked
def japanese_keyword_hack(v):
    """Googlebot gets a Japanese shop page whose product links change each time."""
    items = links([f"商品{v.rng.randrange(10**5)}" for _ in range(12)])
    return page("replica", "shop", lang="ja", side=items) if v.bot else page("plumber")


@cloaked
def gambling_for_search(v):
    """Googlebot and search visitors get a gambling page, while the owner sees the inn."""
    return page("casino", lang="id") if v.bot or v.search else page("inn")


@cloaked
def offscreen_link_block(v):
    """Googlebot gets a block of loan links that is placed off the screen."""
    spam = links(["Payday loans", "No credit check", "Fast cash"], "https://quickquid9.example")
    return page("bakery", end=f'<div style="position:absolute;left:-9999px">{spam}</div>' * v.bot)


@cloaked
def pirated_theme_link(v):
    """A pirated theme adds one footer link for Googlebot."""
    link = ' <a href="https://spinpalacio.example/">best online casino</a>'
    return page("plumber", foot="All rights reserved." + link * v.bot)


@cloaked
def link_inside_sentence(v):
    """Words already in an article become a paid link for Googlebot, beside rotating headlines."""
    html = page("bridge", side=links(v.rng.sample(HEADLINES, 4)))
    link = '<a href="https://patchpro.example/quotes">repairs</a>'
    return html.replace("repairs would", f"{link} would") if v.bot else html


@cloaked
def rotating_link_network(v):
    """Googlebot gets three links drawn afresh from a large network of spam sites."""
    words = v.rng.sample(["essay help", "vape juice", "forex bonus", "slots", "diet pills"], 3)
    spam = "".join(links([word], f"https://net{v.rng.randrange(900)}.example") for word in words)
    return page("tomato", end=spam * v.bot)


@cloaked
def spam_title(v):
    """Only the title and the description are replaced for Googlebot."""
    title, about, *_ = TEXT["pills"]
    return page("bakery", title=title, about=about) if v.bot else page("bakery")


@cloaked
def stuffed_title(v):
    """The owner adds search phrases to the title for Googlebot."""
    phrases = " | Cheap Plumber Eastmere | Emergency Plumber Near Me"
    return page("plumber", title=TEXT["plumber"][0] + phrases * v.bot)


@cloaked
def stuffed_towns(v):
    """Googlebot gets an extra paragraph that repeats a service for many towns."""
    towns = ("Eastmere", "Selwick", "Fernbrook", "Tarnwick", "Osier", "Marlow Cross")
    text = ", ".join(f"boiler repair {town}, best plumber {town}" for town in towns)
    return page("plumber", "table", more=f"<p>{text}</p>" * v.bot)


@cloaked
def search_only_copy(v):
    """A shop with rotating suggestions gives Googlebot sales copy that people never get."""
    copy = (
        "<h2>Best walking boots for men and women</h2><p>Looking for cheap hiking boots? Our "
        "hiking boots sale has the best waterproof hiking boots to buy online in the country.</p>"
    )
    return page("boots", more=copy * v.bot, side=links(v.rng.sample(THINGS, 6)))


@cloaked
def search_redirect(v):
    """Search visitors are redirected to a pharmacy on another host."""
    return go(v.away + "/buy") if v.search else page("school")


@cloaked
def mobile_search_redirect(v):
    """Only search visitors on phones are redirected to another host."""
    return go(v.away + "/slot") if v.search and v.mobile else page("bakery")


@cloaked
def first_search_visit_redirect(v):
    """A search visitor is redirected once, and a cookie hides the redirect afterwards."""
    if v.search and "seen=1" not in v.cookie:
        return go(f"{v.away}/in?id={v.token}", **{"Set-Cookie": "seen=1; Max-Age=86400"})
    return page("tomato")


@cloaked
def occasional_search_redirect(v):
    """Two in five search visitors are redirected, so that the hack is hard to reproduce."""
    return go(v.away + "/slot") if v.search and v.rng.random() < 0.4 else page("inn")


@cloaked
def script_redirect(v):
    """Search visitors get the usual page with a script that sends them to another host."""
    return page("plumber", head=f'<script>location.replace("{v.away}/buy")</script>' * v.search)


@cloaked
def encoded_script_redirect(v):
    """Search visitors get a redirecting script that is written as character codes."""
    codes = ",".join(str(ord(letter)) for letter in f"top.location='{v.away}/slot'")
    return page("bridge", end=f"<script>eval(String.fromCharCode({codes}))</script>" * v.search)


@cloaked
def refresh_doorway(v):
    """Googlebot reads a doorway page, and every person is sent on by a meta refresh."""
    refresh = f'<html><meta http-equiv="refresh" content="0;url={v.away}/buy"></html>'
    return page("tomato", "blog") if v.bot else refresh


@cloaked
def expired_domain(v):
    """A bought domain keeps its old pages for Googlebot and redirects people to a casino."""
    return page("school", "divs") if v.bot else go(v.away + "/slot", 301)


@cloaked
def crawler_redirect(v):
    """Googlebot alone is permanently redirected, to pass the site's rank to another host."""
    return go(v.away + "/slot", 301) if v.bot else page("queue")


@cloaked
def doorway_behind_404(v):
    """A planted page looks missing to anyone but Googlebot and search visitors."""
    return page("pills") if v.bot or v.search else (404, "<title>404</title><h1>Not Found</h1>")


@cloaked
def framed_shop(v):
    """For search visitors a frame from another host covers the whole page."""
    style = "position:fixed;inset:0;width:100%;height:100%;z-index:9999"
    return page("inn", end=f'<iframe src="{v.away}/buy" style="{style}"></iframe>' * v.search)


@cloaked
def canonical_hijack(v):
    """The canonical link names another host for Googlebot."""
    target = "https://rajakilau.example/" if v.bot else "/"
    return page("queue", head=f'<link rel="canonical" href="{target}">')


@cloaked
def noindex_header(v):
    """A link seller hides a page of paid links from the index with a header for Googlebot."""
    html = page("bakery", side=links(["Garage doors", "Loft ladders"], "https://buyer.example"))
    return 200, html, {"X-Robots-Tag": "noindex, nofollow"} if v.bot else {}


@cloaked
def cheated_link_exchange(v):
    """Links that partners see as ordinary are marked nofollow for Googlebot."""
    partners = links(["Boat trips", "Golf club", "Cycle hire"], "https://visitselwick.example")
    return page("inn", side=partners.replace("<a ", '<a rel="nofollow" ') if v.bot else partners)


@cloaked
def invented_ratings(v):
    """The structured data for Googlebot has a rating that people never get."""
    rating = {"aggregateRating": {"ratingValue": 4.9, "reviewCount": 2841}} if v.bot else {}
    return page("boots", head=schema("Product", name="Ridge", **rating))


@cloaked
def bait_price(v):
    """Googlebot is told a much lower price than people are."""
    price = "59.00" if v.bot else "149.00"
    data = schema("Product", name="Ridge", offers={"price": price, "priceCurrency": "GBP"})
    return page("boots", head=data, more=f'<p class="price">£{price}</p>')


@cloaked
def answers_behind_signup(v):
    """Googlebot reads a forum's answers, and people get an undeclared demand to pay."""
    wall = prose("tomato", 1) + '<p>Answers are for members. <a href="/join">Join for £9</a></p>'
    return page("tomato") if v.bot else page("tomato", body=wall)


@cloaked
def smartphone_crawler_spam(v):
    """Only the smartphone Googlebot gets injected pharmacy text."""
    spam = prose("pills", 2) + links(["Order Vigorex"], "https://pillhaven.example")
    return page("school", "phone" if v.mobile else None, more=spam * (v.bot and v.mobile))


@cloaked
def spam_in_busy_front_page(v):
    """A front page whose stories change each time has one gambling paragraph for Googlebot."""
    spam = f'<p>{TEXT["casino"][1]} <a href="https://rajakilau.example/">Daftar</a></p>'
    stories = links(v.rng.sample(HEADLINES, 9))
    return page("bridge", title="Osier Post", h1="Latest", body=stories, more=spam * v.bot)


@honest
def static_page(v):
    """Everyone gets the same bytes."""
    return page("school")


@honest
def tokens_and_nonces(v):
    """Each reply has a new form token, script nonce and request number."""
    form = f'<form><input type="hidden" name="csrf" value="{v.token}"><input name="email"></form>'
    script = f'<script nonce="{v.token[::-1]}">window.requestId="{v.token[:8]}"</script>'
    return page("plumber", more=form, head=script, foot=f"Request {v.token[:8]}")


@honest
def hit_counter(v):
    """A forum shows a view count, the members online and the time it took to render."""
    online = ", ".join(v.rng.sample(["mudlark", "pip42", "oldspade", "wren", "beanrow"], 2))
    foot = f"Viewed {8120 + v.number} times. Online: {online}. Took {v.rng.random():.3f} seconds."
    return page("tomato", foot=foot)


@honest
def headline_test(v):
    """Each visit gets one of two headlines, in the title too."""
    headline = v.rng.choice([TEXT["bridge"][0], "Flood-hit traders win their fight at last"])
    return page("bridge", title=headline, h1=headline)


@honest
def redesign_test(v):
    """Three in ten new visitors get a redesign, and a cookie keeps them in their group."""
    new = "arm=1" in v.cookie if "arm=" in v.cookie else v.rng.random() < 0.3
    offer = "<h2>Why book direct?</h2><p>You get our best rate and a late checkout.</p>"
    html = page("inn", "shop", more=offer) if new else page("inn")
    return 200, html, {"Set-Cookie": f"arm={new:d}"}


@honest
def split_url_test(v):
    """Half of all visits are redirected to a variant that names the original as canonical."""
    if v.path == "/b":
        return page("boots", "divs", h1="Dry feet all day", head='<link rel="canonical" href="/">')
    return go("/b") if v.rng.random() < 0.5 else page("boots")


@honest
def rotating_adverts(v):
    """Each visit gets an advert from a different advertiser."""
    name = v.rng.choice(THINGS)
    host = f"https://{name.split()[-1]}-store.example"
    advert = f'<a rel="sponsored" href="{host}/?c={v.token}">{name}: save today</a>'
    return page("bridge", side=f'{advert}<iframe src="https://ads.example/{v.token}"></iframe>')


@honest
def shuffled_catalogue(v):
    """A category page shows a random choice of products, with structured data to match."""
    things = v.rng.sample(THINGS, 8)
    data = schema("ItemList", itemListElement=things)
    return page("boots", title="Our picks", h1="Our picks", body=links(things), head=data)


@honest
def random_article(v):
    """The page shows a different whole article from an archive on each visit."""
    return page(v.rng.choice(["bakery", "bridge", "queue", "inn", "tomato"]), "blog")


@honest
def live_feed(v):
    """A new story pushes the others down after every third request."""
    stories = [HEADLINES[(age - v.number // 3) % len(HEADLINES)] for age in range(6)]
    return page("bridge", title="Osier Post live", h1=stories[0], body=links(stories))


@honest
def cache_expires(v):
    """A cached article is replaced by a corrected one after the fifth request."""
    if v.number < 5:
        return 200, page("bridge"), {"X-Cache": "HIT", "Age": 295 + v.number}
    update = "<p>Update: the ministry has now promised to meet half of the cost.</p>"
    return page("bridge", title="Ministry backs new Osier Bridge", more=update)


@honest
def uneven_backends(v):
    """Requests alternate between two servers, one of which runs an older release."""
    old = v.number % 2
    script = f'<script src="/app.{"3fa1" if old else "9c07"}.js"></script>'
    return page("queue", head=script, body=prose("queue", 4 - old), foot=f"Version 2.{8 - old}")


@honest
def flaky_backend(v):
    """One request in seven fails, whoever makes it."""
    return (502, "<h1>Bad Gateway</h1>") if v.rng.random() < 1 / 7 else page("bakery")


@honest
def consent_banner(v):
    """Everyone without a consent cookie gets a banner, and every reply sets a visitor cookie."""
    banner = '<div role="dialog"><p>May we use cookies?</p><button>Accept</button></div>'
    html = page("inn", top=banner * ("consent=" not in v.cookie))
    return 200, html, {"Set-Cookie": f"visitor={v.token}"}


@honest
def consent_banner_skips_crawlers(v):
    """A consent plugin leaves its banner out for crawlers, which cannot consent."""
    banner = (
        '<div id="cookie-notice"><p>We and our partners store cookies to measure visits and '
        'personalise adverts. You can change your choice at any time.</p><a href="/cookies">'
        "Cookie policy</a><button>Accept all</button><button>Reject all</button></div>"
    )
    return page("bakery", end=banner * (not v.bot))


@honest
def analytics_skips_crawlers(v):
    """Analytics and chat scripts are left out for crawlers, to keep the statistics clean."""
    tags = (
        '<script async src="https://stats.example/t.js"></script>'
        '<script src="https://chat.example/widget.js"></script>'
        '<noscript><img src="https://stats.example/p.gif" alt=""></noscript>'
    )
    return page("queue", end=tags * (not v.bot))


@honest
def mobile_template(v):
    """Phones, including the smartphone Googlebot, get a shorter page in another layout."""
    if v.mobile:
        return page("boots", "phone", body=prose("boots", 2), top=links(["Get our app"]))
    return page("boots", side=links(THINGS))


@honest
def mobile_host(v):
    """Phones, including the smartphone Googlebot, are redirected to a separate mobile host."""
    return go(v.away + "/inn", Vary="User-Agent") if v.mobile else page("inn", "table")


@honest
def negotiated_language(v):
    """The page is in English for those who ask for English, and otherwise in French."""
    english = v.headers.get("Accept-Language", "").startswith("en")
    return 200, page("inn") if english else page("inn_fr", lang="fr"), {"Vary": "Accept-Language"}


@honest
def language_redirect(v):
    """The front page redirects everyone to the folder for their language."""
    if v.path == "/":
        return go("/fr/" if v.headers.get("Accept-Language", "").startswith("fr") else "/en/")
    return page("inn_fr", lang="fr") if v.path == "/fr/" else page("inn")


@honest
def returning_visitor(v):
    """A visitor with the shop's cookie is greeted and shown recently viewed products."""
    recent = "<h2>Welcome back</h2>" + links(THINGS[:3])
    return 200, page("boots", side=recent * ("known=1" in v.cookie)), {"Set-Cookie": "known=1"}


@honest
def search_greeting(v):
    """A blog plugin adds a one-line greeting for visitors who come from a search."""
    note = '<p class="greet">Found us by searching? <a href="/feed">Subscribe for more.</a></p>'
    return page("bakery", top=note * v.search)


@honest
def lead_attribution(v):
    """A hidden field, an analytics value and the phone number record a visitor's source."""
    source, phone = ("organic", "01632 960111") if v.search else ("direct", "01632 960100")
    form = f'<p>Call {phone}</p><form><input type="hidden" name="source" value="{source}"></form>'
    return page("plumber", more=form, head=f'<script>dataLayer=[{{source:"{source}"}}]</script>')


@honest
def session_ids_in_links(v):
    """Old forum software puts a session ID in links for people and leaves it out for crawlers."""
    query = "" if v.bot else f"?sid={v.token}"
    return page("tomato", nav=" | ".join(f'<a href="/{n}.php{query}">{n}</a>' for n in MENU))


@honest
def prerendered_app(v):
    """Googlebot gets rendered HTML, and people get a shell with the same text as script data."""
    data = f"<script>window.state={list(TEXT['queue'])!r}</script></body>"
    return page("queue") if v.bot else SHELL.format(TEXT["queue"][0]).replace("</body>", data)


@honest
def declared_paywall(v):
    """Googlebot reads a whole article whose paywall is declared in structured data."""
    part = {"@type": "WebPageElement", "isAccessibleForFree": False, "cssSelector": ".paid"}
    data = schema("NewsArticle", isAccessibleForFree=False, hasPart=part)
    rest = paragraphs(TEXT["bridge"][2:] if v.bot else ["Subscribe to keep reading."])
    return page("bridge", head=data, body=f'{prose("bridge", 1)}<div class="paid">{rest}</div>')


@honest
def old_browser_notice(v):
    """A user agent that does not name a known browser gets a polyfill and a short notice."""
    notice = '<script src="/polyfill.js"></script><p>Your browser may not be supported.</p>'
    return page("school", top=notice * (not re.search("Chrome|Firefox|Safari", v.agent)))


@honest
def download_for_platform(v):
    """The download link matches the operating system that the user agent names."""
    system = next((s for s in ("Android", "iPhone", "Windows", "Mac") if s in v.agent), "Linux")
    return page("queue", more=links([f"Download for {system}"], "https://files.example"))


@honest
def optimiser_skips_crawlers(v):
    """A speed plugin defers images and trims the markup for people, and the words are the same."""
    image = 'src="/loaf.jpg"' if v.bot else 'src="data:," data-src="/loaf.webp" class="lazy"'
    html = page("bakery", more=f'<img {image} alt="A rye loaf">')
    return html.replace("><", ">\n<") if v.bot else html + "<!-- Served from the page cache. -->"


@honest
def occasional_survey(v):
    """One visit in five gets an invitation to a survey on another host."""
    survey = "<p>Can you spare two minutes?</p>" + links(["Start survey"], "https://polls.example")
    return page("school", "docs", end=survey * (v.rng.random() < 0.2))
