"""The exceptions that Crawlwise raises.

They are for a caller's mistakes. A site's mistake is reported as a finding, never raised.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class CrawlwiseError(Exception):
    """The base of all our errors. The command line prints the message and exits with status 2."""


class InputError(CrawlwiseError, ValueError):
    """An argument or a file cannot be used. The message names the value and the next step."""


class InvalidAgentError(InputError):
    """Something other than a product token was given as a crawler's name."""


class UnknownNameError(InputError, LookupError):
    """No crawler, dialect or lint rule has this name."""

    @classmethod
    def among(cls, kind: str, name: str, known: Iterable[str], hint: str) -> UnknownNameError:
        """Build the error, with a suggestion if one of the `known` names is similar."""
        guess = nearest(name, known)
        suggestion = f" Did you mean {guess}?" if guess else ""
        return cls(f"There is no {kind} named {name!r}.{suggestion} {hint}")


class MissingExtraError(CrawlwiseError, ImportError):
    """A feature needs packages that are not installed."""


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known name most similar to `name`, ignoring case, or None if none is close."""
    from difflib import get_close_matches

    by_lower = {each.lower(): each for each in known}
    close = get_close_matches(name.lower()[:100], by_lower, n=1, cutoff=cutoff)
    return by_lower[close[0]] if close else None


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Wrap the imports of an optional dependency. If it is missing, say what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{feature} needs the '{extra}' extra: "
            f"run pip install '.[{extra}]' in the Crawlwise checkout."
        ) from error
