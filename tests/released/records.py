"""Reading the lists of what was released, and comparing JSON with them."""

import tomllib
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).parent
API = tomllib.loads((HERE / "api.toml").read_text("utf-8"))
COMMANDS = tomllib.loads((HERE / "commands.toml").read_text("utf-8"))

# These two files give a non-empty list for nearly every key of check, lint, diff and rewrite.
OLD = """\
User-agent: *
Crawl-delay: 120
Disallow: /shop/
Allow: /shop/cart
Disallow: /*.pdf$
Disalow: /typo

User-agent: Googlebot
Disallow: /shop/cart

Sitemap: https://ferns.example/sitemap.xml
"""
NEW = "User-agent: *\nCrawl-delay: 5\nDisallow: /blog/\n"


def objects_in(value, path="$", found=None):
    """Every object in a JSON value, by its path, such as `$.pages[].differences[]`."""
    found = defaultdict(list) if found is None else found
    if isinstance(value, dict):
        found[path].append(value)
        for key, inner in value.items():
            objects_in(inner, f"{path}.{key}", found)
    elif isinstance(value, list | tuple):
        for inner in value:
            objects_in(inner, f"{path}[]", found)
    return found


def lost_keys(value, shape, without=()):
    """The keys of a released `shape` that `value` lacks, apart from the paths in `without`."""
    found, lost = objects_in(value), []
    for path, keys in COMMANDS["json"][shape].items():
        for key in keys.split():
            name = key.removesuffix("?")
            present = [name in each for each in found[path]]
            kept = any(present) and (key.endswith("?") or all(present))
            if not kept and not f"{path}.{name}".startswith(tuple(without)):
                lost.append(f"{path}.{name}")
    return lost
