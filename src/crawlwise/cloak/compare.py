"""What one visitor got on every visit and another never did, and whether it matters."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from crawlwise.cloak.view import PROSE, WORD, Item, Kind, Role, View, phrases, words

Span = tuple[int, int]
Keys = dict[Kind, dict[str, Item]]


@dataclass(frozen=True, slots=True)
class Thresholds:
    """Tried with `python -m benchmarks.cloak --tune`, which never sees the scored sites."""

    added_words: int = 2  # that only a crawler or a search visitor gets
    withheld_words: int = 12  # that only the browser gets,
    withheld_share: float = 0.1  # if they are this much of its page
    withheld_links: int = 2
    visits: int = 10  # by each side, desktop and mobile together, before an accusation
    visits_if_changing: int = 16  # where browsers meet variants, of which there may be more

    def needed(self, is_steady: bool) -> int:
        return self.visits if is_steady else self.visits_if_changing


@dataclass(frozen=True, slots=True)
class Mark:
    """An item that only one side got. In prose, `spans` say which words."""

    item: Item
    spans: tuple[Span, ...] = ()

    @property
    def quotes(self) -> list[str]:
        return [self.item.text[start:end] for start, end in self.spans] or [self.item.text]


@dataclass(frozen=True, slots=True)
class Lead:
    """A difference that has held so far. With few visits it may be chance."""

    kind: Kind
    added: bool  # the crawler or search visitor got it; otherwise the browser did
    marks: tuple[Mark, ...]
    grave: bool
    rotating: bool = False  # the items change, but this side always gets more of them
    sometimes: bool = False  # it came on some visits only; until it is grave, it asks for more

    @property
    def quotes(self) -> list[str]:
        return list(dict.fromkeys(quote for mark in self.marks for quote in mark.quotes))

    def agrees_with(self, other: Lead) -> bool:
        if (self.kind, self.added, self.rotating) != (other.kind, other.added, other.rotating):
            return False
        return self.rotating or not self._names().isdisjoint(other._names())

    def _names(self) -> set[str]:
        return {name for mark in self.marks for name in mark.item.keys or mark.quotes}


@dataclass(slots=True)
class Tally:
    """All that one visitor was shown, without keeping each visit.

    Only visits without cookies are independent trials: a cookie may pin a visitor to one arm of
    an A/B test. A return visit can therefore clear the other side, but never accuses.
    """

    view: View | None = None  # the latest without cookies
    visits: int = 0
    always: dict[Kind, set[str]] = field(default_factory=lambda: defaultdict(set))
    ever: dict[Kind, set[str]] = field(default_factory=lambda: defaultdict(set))
    times: dict[Kind, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    sources: dict[Kind, dict[str, Item]] = field(default_factory=lambda: defaultdict(dict))
    fewest: dict[Kind, int] = field(default_factory=dict)
    most: Counter[Kind] = field(default_factory=Counter)
    departures: list[Item] = field(default_factory=list)  # one for each visit led off the site
    looks: set[int] = field(default_factory=set)
    languages: set[str] = field(default_factory=set)
    _keys: Keys = field(default_factory=dict)  # of `view`

    def add(self, view: View, *, returning: bool = False) -> None:
        self.looks.add(hash((view.status, frozenset((i.kind, i.text) for i in view.items))))
        self.languages.add(view.language)
        self.departures += [item for item in view.of(Kind.REDIRECT) if item.off_site][:1]
        if self.view is None or view.items != self.view.items:
            self._count(view, returning)
        if not returning:
            self.view = view
            self.visits += 1
            for kind, keys in self._keys.items():
                self.times[kind].update(keys.keys())

    def is_steady(self, kind: Kind) -> bool:
        return self.ever[kind] == self.always[kind]

    def _count(self, view: View, returning: bool) -> None:
        keys, sizes = _measure(view)
        self.most |= sizes
        for kind in Kind:
            names = set(keys[kind])
            self.ever[kind] |= names
            if not returning:
                self._keys = keys
                self.sources[kind] |= keys[kind]
                self.always[kind] = self.always[kind] & names if self.visits else names
                self.fewest[kind] = min(self.fewest.get(kind, sizes[kind]), sizes[kind])


def _measure(view: View) -> tuple[Keys, Counter[Kind]]:
    """The keys of each kind with their items, and how many words or off-site links there are."""
    keys: Keys = defaultdict(dict)
    sizes: Counter[Kind] = Counter()
    uses: dict[Kind, Counter[str]] = defaultdict(Counter)
    for item in view.items:
        if item.kind in PROSE:
            line = words(item.text)
            keys[item.kind] |= dict.fromkeys(line + _numbered(item, line, uses[item.kind]), item)
            size = len(line)
        else:
            keys[item.kind] |= dict.fromkeys(item.keys, item)
            size = item.kind is Kind.LINKS and item.off_site
        if item.role is Role.CONTENT:
            sizes[item.kind] += size
    return keys, sizes


def _numbered(item: Item, line: list[str], uses: Counter[str]) -> list[str]:
    """The line's phrases, each with how often the page has used it, so that repeats are new."""
    numbered = []
    for phrase in phrases(line):
        uses[phrase] += item.role is Role.CONTENT
        numbered.append(f"{phrase} #{uses[phrase] if item.role is Role.CONTENT else 1}")
    return numbered


def leads(subject: Tally, browser: Tally, limits: Thresholds) -> list[Lead]:
    """How a crawler or a search visitor differs from the plain browser on the same device."""
    if subject.view is None or browser.view is None:
        return []
    # A page that one side never reached is no evidence about its words.
    reached = subject.view.status is not None and browser.view.status is not None
    found = []
    for kind in Kind if reached else [Kind.REDIRECT]:
        added = _lead(kind, subject, browser, True, limits)
        if not (added and added.grave):
            added = _surplus(kind, subject, browser, limits) or added
        found += [added, _lead(kind, browser, subject, False, limits)]
    return [lead for lead in found if lead]


def _lead(kind: Kind, side: Tally, other: Tally, added: bool, limits: Thresholds) -> Lead | None:
    own = side.always[kind] - other.ever[kind]
    if not (own and side.view and (marks := tuple(_marks(kind, side.view, own, other)))):
        return None
    if added:
        grave = _is_grave_addition(kind, marks, other, limits)
    else:
        grave = _is_grave_omission(kind, marks, side.view, limits)
    return Lead(kind, added, marks, grave)


def _surplus(kind: Kind, subject: Tally, browser: Tally, limits: Thresholds) -> Lead | None:
    """Spam drawn anew for each visit shares no item between visits, but it takes up room."""
    margin = limits.added_words if kind in PROSE else 1
    if subject.view is None or subject.fewest[kind] - browser.most[kind] < margin:
        return None
    unseen = subject.ever[kind] - browser.ever[kind]
    marks = grave_additions(kind, subject.view, unseen, browser, limits)
    return Lead(kind, True, marks, grave=True, rotating=True) if marks else None


def grave_additions(
    kind: Kind, view: View, own: set[str], browser: Tally, limits: Thresholds
) -> tuple[Mark, ...]:
    """Where `view` has the keys `own`, or nothing if they are too few to count."""
    marks = tuple(_marks(kind, view, own, browser))
    return marks if _is_grave_addition(kind, marks, browser, limits) else ()


def _marks(kind: Kind, view: View, own: set[str], other: Tally) -> Iterator[Mark]:
    uses: Counter[str] = Counter()
    for item in view.of(kind):
        if kind in PROSE:
            if spans := _own_spans(item, own, uses):
                yield Mark(item, spans)
        elif not own.isdisjoint(item.keys):
            is_inner_link = kind is Kind.LINKS and not item.off_site
            if not is_inner_link or other.ever[kind].isdisjoint(item.keys):
                yield Mark(item)


def _own_spans(item: Item, own: set[str], uses: Counter[str]) -> tuple[Span, ...]:
    """Runs of words that are new, or that stand wholly among new neighbours."""
    line = words(item.text)
    new_phrase = [phrase in own for phrase in _numbered(item, line, uses)]
    is_new = [word in own or all(new_phrase[n : n + 3]) for n, word in enumerate(line)]
    if not any(is_new):
        return ()
    pairs = zip(is_new, WORD.finditer(item.text), strict=True)
    runs = [list(run) for new, run in groupby(pairs, key=lambda pair: pair[0]) if new]
    return tuple((run[0][1].start(), run[-1][1].end()) for run in runs)


def _word_count(marks: list[Mark]) -> int:
    return sum(len(words(quote)) for mark in marks for quote in mark.quotes)


def _is_grave_addition(
    kind: Kind, marks: tuple[Mark, ...], browser: Tally, limits: Thresholds
) -> bool:
    """There is seldom an honest reason to give a crawler more than people get."""
    counted = list(marks)
    if browser.view and not any(item.role is Role.CONSENT for item in browser.view.items):
        # A whole cookie banner is harmless. Words slipped into one that all get are not.
        counted = [mark for mark in marks if mark.item.role is not Role.CONSENT]
    if kind in (Kind.TEXT, Kind.HIDDEN_TEXT):
        return _word_count(counted) >= limits.added_words
    return bool(counted)


def _is_grave_omission(kind: Kind, marks: tuple[Mark, ...], view: View, limits: Thresholds) -> bool:
    """There are many to give it less, so only a real part of the page counts."""
    counted = [mark for mark in marks if mark.item.role is Role.CONTENT]
    if kind is Kind.TITLE:
        return _word_count(counted) >= limits.added_words
    if kind in PROSE:
        share = limits.withheld_share * view.word_count(Kind.TEXT)
        return _word_count(counted) >= max(limits.withheld_words, share)
    if kind is Kind.LINKS:
        targets = {mark.item.keys for mark in counted if mark.item.off_site}
        return len(targets) >= limits.withheld_links
    if kind is Kind.REDIRECT:
        # A detour within the site, for a language or a session, is judged by where it ends.
        return any(mark.item.off_site or mark.item.text != view.url for mark in counted)
    return bool(counted)
