"""The size of a robots.txt, and URLs to check against it."""

import re

WORDS = ("news", "products", "about", "2026", "en", "blog", "help", "category")


def rule_values(data):
    return re.findall(
        r"(?im)(?:^|\r)\s?(?:dis)?allow\s?:[ \t]*([^\s#]+)", data.decode("utf-8", "replace")
    )


def size_class(data):
    count = len(rule_values(data))
    return "small" if count < 20 else "medium" if count <= 1000 else "large"


def urls_for(data, count, rng):
    """Distinct full URLs. Half lie under the file's own rules, and a quarter have a query."""
    values = rule_values(data)
    for number in range(count):
        start = rng.choice(values) if values and number % 2 else "/".join(rng.sample(WORDS, 2))
        start = start.removesuffix("$").replace("*", rng.choice(WORDS)).strip("/")
        query = f"?page={number}" if rng.random() < 0.25 else ""
        yield f"https://www.example.com/{start}/item-{number}{query}"
