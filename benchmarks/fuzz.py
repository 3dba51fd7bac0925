"""Coverage-guided fuzzing of our parsers: python -m benchmarks.fuzz [TARGET...] [--seconds N]

Needs atheris, which the project does not install: `pip install atheris`. A parser may refuse its
input with a CrawlwiseError. Any other exception, or 20 seconds on one input, is a failure, and the
input is saved in the folder that is printed. `--replay FILE` runs one target on a saved input.
"""

import argparse
import gzip
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
COMBINED = b'192.0.2.1 - - [10/Mar/2026:12:00:00 +0000] "GET /a HTTP/1.1" 200 5 "-" "Fern\\"Bot"\n'
TARGETS = {}


def target(*seeds):
    """Register a function that imports a parser and gives a function that feeds it bytes."""

    def register(function):
        TARGETS[function.__name__] = function, seeds
        return function

    return register


def text_of(data):
    """As a command line's arguments are decoded."""
    return data.decode("utf-8", "surrogateescape")


def log_reader(resources):
    from crawlwise.audit.engine.database import database
    from crawlwise.audit.engine.ingest import load
    from crawlwise.audit.logs.discovery import find_pieces
    from crawlwise.net.verify.ranges import AddressSet

    db = resources.enter_context(database(threads=1))

    def read(data, format=None):
        with db.scratch(".log") as path:
            path.write_bytes(data)
            for piece in find_pieces([path], format, db.folder)[0]:
                loaded = load(db, piece, AddressSet(["192.0.2.1"]))
                assert loaded.read + loaded.malformed <= loaded.lines
                for part in loaded.parts:
                    part.unlink()

    return read


@target(
    COMBINED,
    gzip.compress(COMBINED),
    b"a.example:443 " + COMBINED[:-1] + b' "198.51.100.1, ::1"\n',
    b'{"ts":1773144000.5,"request":{"remote_ip":"::1","uri":"/","headers":{}},"status":200}\n',
    b'{"time":"2026-03-10T12:00:00Z","ip":"192.0.2.1","xff":"::2","status":200,"uri":"/"}\n',
    b"#Fields: date time c-ip cs-uri-stem sc-status cs(User-Agent) x-edge-location\n"
    b"2026-03-10 12:00:00 192.0.2.1 /a 200 Fern%20Bot X\n",
    b'h2 2026-03-10T12:00:00.1Z a 192.0.2.1:1 - 0 0 0 200 - 1 2 "GET http://a:80/ HTTP/2.0" "b"\n',
    b'{"log":"192.0.2.1 - - [10/Mar/2026:12:00:00 +0000] ","stream":"stdout"}\n'
    b'{"log":"\\"GET /a HTTP/1.1\\" 200 5\\n","stream":"stdout"}\n',
    b'[{"MESSAGE":[65]},\n {"message":"::1 - - [10/Mar/2026:12:00:00 +0000] \\"-\\" 400 -"}]',
    b"2026-03-10T12:00:00Z stdout F web-1  | " + COMBINED,
    b'<1>1 - a b 1 - [c d="e"] ::1:4 [10/Mar/2026:12:00:00.1] a b/c 0/0/0/0/1 200 5 - - ---- '
    b'1/1/0/0/0 0/0 {a.example|Fern#22Bot/1} "GET / HTTP/1.1"\n',
    COMBINED.replace(b" - -", b" (::1, ::2) a.example -")[:-1] + b" rt=0.1\n",
    b"1773144000|192.0.2.1|/a|200|5|FernBot/1.0\n",
)
def logs(resources):
    return log_reader(resources)


@target(
    b'$remote_addr - $remote_user [$time_local] "$request" $status $bytes_sent "$http_referer"',
    b'LogFormat "%h %l %u %{%F %T %z}t \\"%m %U%q\\" %>s %b \\"%{User-Agent}i\\"" name',
    b"""log_format a escape=json '{"a":"$remote_addr","t":$msec,"u":"$uri","s":$status}';""",
)
def format_strings(resources):
    from crawlwise.audit.logs.format_strings import from_string

    read = log_reader(resources)
    return lambda data: read(COMBINED, from_string(text_of(data)))


@target(b'{"prefixes": [{"ipv6Prefix": "2001:db8::\\/32"}]}', b"192.0.2.0/24 # a\n", b'<p>"::1"')
def ranges(_):
    from crawlwise.net.verify.ranges import parse_ranges
    from crawlwise.sources.files import decode

    return lambda data: parse_ranges(decode(data, "input"), "input")


@target(b"2026-03-10", b"2026-03-10T14:30:01.5+02:00", b"0001-01-01T00:00+01", b"2026-W10-2")
def dates(_):
    from crawlwise.dates import iso, to_seconds

    return lambda data: iso(to_seconds(text_of(data), "when"))


@target(b"Mozilla/5.0 (compatible; Googlebot/2.1; +http://a.example/)", b"Fern Bot (like b) a@b")
def user_agents(_):
    from crawlwise.crawlers.identity import identify

    return lambda data: identify(text_of(data))


@target(b"https://a.example/\n/b\n", b'Title\nURL;Hits\n"a.example/b";3\n<http://[::1]/>;4\n')
def url_lists(_):
    from crawlwise.sources.files import decode
    from crawlwise.sources.url_columns import listed_urls

    return lambda data: list(listed_urls(decode(data, "input"), "input", []))


@target(b'sep=;\r\na;"b""\n";c\r\n# d\n', "a\tb\n1\t2\n".encode("utf-16"))
def tables(_):
    from crawlwise.sources.files import decode
    from crawlwise.sources.tables import rows

    return lambda data: list(rows(decode(data, "input"), "input"))


@target(
    b'<?xml version="1.0" encoding="UTF-8"?><urlset><url><loc>http://a/?a&b</loc></url></urlset>',
    b'<!DOCTYPE a [<!ENTITY b "c">]><sitemapindex><sitemap><loc><![CDATA[/a]]>&b;</loc></sitemap>',
    b'<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="http://a/"/></entry></feed>',
    gzip.compress(b"https://a.example/\n"),
)
def sitemaps(_):
    from crawlwise.sources.sitemaps import parse_sitemap

    return lambda data: parse_sitemap(data, "input")


@target(b"<meta charset=utf-8><!-- a --><a href='/b?c&amp;d&#x41;&#65' e>f</a><script>g</script>")
def markup(_):
    from crawlwise.pages.link_tags import link_tags
    from crawlwise.pages.markup import page_text, text_of, tokens, unescape

    def read(data):
        page = page_text(data, "text/html")
        return list(tokens(page)), list(link_tags(page)), text_of(page), unescape(page)

    return read


ROBOTS = (
    (EXAMPLES / "robots.txt").read_bytes(),
    b"\xef\xbb\xbfuser agent a\rDisallow: /%7e*\xff$\nRequest-rate: 1/5m\nVisit-time: 0100-0200\n",
)


@target(*ROBOTS)
def robots(_):
    from crawlwise.robots.dialects import DIALECTS
    from crawlwise.robots.file import parse

    def read(data):
        file = parse(data)
        for rules in (file.rules_for("Googlebot", dialect) for dialect in DIALECTS):
            for url in ("/shop/a.pdf", "/" + text_of(data[-12:])):
                assert rules.allows(url) == rules.explain(url).allowed
            _ = rules.crawl_delay, rules.request_rate, rules.visit_time, rules.content_signals
        return file.sitemaps

    return read


@target(*ROBOTS)
def lint(_):
    from crawlwise.analysis.lint import lint
    from crawlwise.robots.file import parse

    return lambda data: lint(parse(data))


@target(*ROBOTS)
def rewrite(_):
    from crawlwise.analysis.rewrite import rewrite
    from crawlwise.robots.file import parse

    return lambda data: rewrite(parse(data))


def fuzz(name, arguments):
    """Run libFuzzer in this process, which it ends."""
    import atheris

    with ExitStack() as resources:
        with atheris.instrument_imports(include=["crawlwise"]):
            from crawlwise.errors import CrawlwiseError

            feed = TARGETS[name][0](resources)

        def one(data):
            with suppress(CrawlwiseError):
                feed(data)

        atheris.Setup([sys.argv[0], *arguments], one)
        atheris.Fuzz()


def survives(name, seconds):
    folder = Path(tempfile.mkdtemp(prefix=f"fuzz-{name}-"))
    (corpus := folder / "corpus").mkdir()
    for number, seed in enumerate(TARGETS[name][1]):
        (corpus / str(number)).write_bytes(seed)
    flags = [f"-max_total_time={seconds}", "-timeout=20", "-print_final_stats=1", str(corpus)]
    flags.append(f"-artifact_prefix={folder}/")
    code = f"from benchmarks.fuzz import fuzz; fuzz({name!r}, {flags!r})"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    output = text_of(done.stdout + done.stderr)
    (folder / "output.txt").write_bytes(done.stdout + done.stderr)
    runs = re.search(r"executed_units: (\d+)", output)
    result = f"FAILED: see {folder}" if done.returncode else "no failure"
    print(f"{name:15} {int(runs[1]) if runs else 0:>10,} inputs  {result}", flush=True)
    return done.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--replay", metavar="FILE")
    options = parser.parse_args()
    if unknown := set(options.targets) - TARGETS.keys():
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    if options.replay:
        if len(options.targets) != 1:
            parser.error("--replay needs one target")
        fuzz(options.targets[0], [options.replay])
    failed = [name for name in options.targets or TARGETS if not survives(name, options.seconds)]
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
