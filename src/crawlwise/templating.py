"""The Jinja set-up of every HTML report. Text from a site or a log never becomes markup."""

from __future__ import annotations

import jinja2

from crawlwise.text import printable


def templates_of(package: str) -> jinja2.Environment:
    """An environment for the folder `templates` in `package`."""
    return jinja2.Environment(
        loader=jinja2.PackageLoader(package, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )


def _shown(value: object) -> object:
    """Control characters are shown as escapes, except for line ends and in our own markup."""
    if not isinstance(value, str) or hasattr(value, "__html__"):
        return value
    return "\n".join(map(printable, value.split("\n")))
