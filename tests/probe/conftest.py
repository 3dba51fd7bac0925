import itertools

import pytest

import crawlwise
from crawlwise.probe.record import load_probe
from tests.audit.lines import FERNBOT, line

ROBOTS = "User-agent: *\nDisallow: /cart\n\nUser-agent: GPTBot\nDisallow: /drafts\n"


class Planted:
    """A planted probe, and the log lines of visits to it."""

    def __init__(self, folder, robots=ROBOTS):
        self.folder = folder
        self.start = crawlwise.plant_probe(crawlwise.parse(robots), folder, name="test").start
        self.probe = load_probe(folder)
        self.links = [link.path for link in self.probe.layout.links]
        self._logs = itertools.count()

    def allowed(self, dialect="rfc9309", token="FernBot"):
        return list(filter(self.probe.robots.rules_for(token, dialect).allows, self.links))

    def robots_line(self, agent=FERNBOT, after=0, **options):
        return line(agent, "/robots.txt", after, **{"size": len(self.probe.robots.data), **options})

    def page_lines(self, paths, agent=FERNBOT, after=0, **options):
        numbered = enumerate([self.start, *paths], 1)
        return [line(agent, path, after + n, **options) for n, path in numbered]

    def visit(self, paths, agent=FERNBOT, after=0, **options):
        pages = self.page_lines(paths, agent, after, **options)
        return [self.robots_line(agent, after, **options), *pages]

    def log(self, lines):
        path = self.folder.with_name(f"{self.folder.name}-{next(self._logs)}.log")
        path.write_text("".join(lines), "utf-8")
        return path

    def read(self, lines, **options):
        """The result for each crawler, by name."""
        report = crawlwise.read_probe(self.folder, self.log(lines), offline=True, **options)
        return {each.name: each for each in report.crawlers}


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    return Planted(tmp_path_factory.mktemp("probe") / "site")
