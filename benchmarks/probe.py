"""How often `probe read` states a wrong fact when requests are lost: python -m benchmarks.probe

A simulated crawler in each dialect, and one that obeys nothing, visits a probe in five orders. The
right answers are the catalogue's facts about the dialect, which the inference does not read.
"""

import random
from collections import Counter

from crawlwise import identify, parse
from crawlwise.crawlers.loading import dialect_facts
from crawlwise.crawlers.topics import ANSWERS
from crawlwise.probe.inference import judge
from crawlwise.probe.layout import TOPICS
from crawlwise.probe.planting import make_probe
from crawlwise.probe.readings import Readings
from crawlwise.probe.results import State
from crawlwise.probe.visits import ROBOTS_TXT, Hit, visits_of
from crawlwise.robots.dialects import DIALECTS

ROBOTS = "User-agent: *\nDisallow: /cart\nDisallow: /*.pdf$\n"
ROUNDS = 40
ORDERS = {
    "page": lambda paths, rng: paths,
    "last first": lambda paths, rng: paths[::-1],
    "random": lambda paths, rng: rng.sample(paths, len(paths)),
    "name": lambda paths, rng: sorted(paths),
    "length": lambda paths, rng: sorted(paths, key=len),
}
# The catalogue has no source for these, so the dialect follows its parent.
_INHERITED = {
    "1994": {"encoding": "decoded"},
    "bing": {"encoding": "normalised", "leniency": "none"},
}


def right_answers(dialect):
    """What a probe should find. A precedence that is not among the known answers is left out."""
    facts = {topic: fact.value for topic, fact in dialect_facts(dialect).items()}
    facts |= _INHERITED.get(dialect, {})
    return {topic: facts[topic] for topic in TOPICS if facts[topic] in ANSWERS[topic]}


def dropped(share):
    return lambda paths, rng: [path for path in paths if rng.random() >= share]


def cut_short(paths, rng):
    return paths[: rng.randrange(2, len(paths))]


def gaps(paths, rng):
    """Three runs of requests are lost, each up to a tenth of the visit."""
    lost = set()
    for _ in range(3):
        start = rng.randrange(len(paths))
        lost.update(range(start, start + rng.randint(1, len(paths) // 10)))
    return [path for number, path in enumerate(paths) if number not in lost]


LOSSES = {
    "Nothing": dropped(0),
    **{f"{share:.0%} of requests": dropped(share) for share in (0.05, 0.1, 0.2, 0.3)},
    "The end of the visit": cut_short,
    "30% and the end": lambda paths, rng: dropped(0.3)(cut_short(paths, rng), rng),
    "Three runs of requests": gaps,
}


class Study:
    def __init__(self):
        self._probe = make_probe(parse(ROBOTS), "/crawlwise-probe-study/", 0)
        self._readings = Readings(self._probe)
        self._client = identify("FernBot/1.0")

    def run(self, lose, rounds, seed=1):
        rng, counts = random.Random(seed), Counter()
        layout = self._probe.layout
        links = [link.path for link in layout.links]
        for dialect in (*DIALECTS, None):
            rules = dialect and self._probe.robots.rules_for("FernBot", dialect)
            allowed = [path for path in links if not rules or rules.allows(path)]
            for order in list(ORDERS.values()) * rounds:
                visit = lose([ROBOTS_TXT, layout.folder, *order(allowed, rng)], rng)
                counts += self._score(visit, dialect)
        return counts

    def _score(self, visit, dialect):
        right = right_answers(dialect) if dialect else {}
        size = len(self._probe.robots.data)
        hits = [Hit(self._client, n, path, size=size) for n, path in enumerate(visit)]
        counts = Counter(visits=1, possible=len(right))
        for result in judge(self._probe, visits_of(self._probe, hits), self._readings):
            facts = result.facts
            unfit = {each.topic for each in result.topics if each.state is State.NO_ANSWER_FITS}
            wrong = sum(right.get(topic) != answer for topic, answer in facts.items())
            counts.update(stated=len(facts), right=len(facts) - wrong)
            # These mistakes count as wrong facts, but the right ones of their kind get no credit.
            wrong += len(unfit & right.keys()) + (result.obeys == ("no" if dialect else "yes"))
            counts.update(wrong=wrong, spoilt=wrong > 0)
        return counts


def main():
    study = Study()
    print("| Lost | Facts stated | Wrong | Visits with a mistake | Undecided |")
    print("| --- | --- | --- | --- | --- |")
    for name, lose in LOSSES.items():
        n = study.run(lose, ROUNDS)
        print(
            f"| {name} | {n['stated']:,} | {n['wrong']} ({n['wrong'] / n['stated']:.2%}) "
            f"| {n['spoilt'] / n['visits']:.2%} | {1 - n['right'] / n['possible']:.0%} |"
        )


if __name__ == "__main__":
    main()
