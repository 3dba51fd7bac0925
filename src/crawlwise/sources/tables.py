"""Reads rows from CSV, TSV and the similar formats that spreadsheets export."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from crawlwise.errors import InputError
from crawlwise.sources.files import MIB, Source, name_of, read_text

MAX_TABLE_BYTES = 128 * MIB
MAX_LINES = 5_000_000
MAX_COLUMNS = 16_384  # as in Excel
SAMPLE_ROWS = 200

# In order of preference. The later characters are more likely to be part of a cell.
_DELIMITERS = "\t;,|"
_SEP_LINE = re.compile(r'\s*"?sep=([^\n"])"?[,;\t ]*(?=\n|\Z)', re.IGNORECASE)
_COMMENT = re.compile(r'^#(?:[ #][^"\n]*)?$', re.MULTILINE)
_QUOTED = re.compile(r'"[^"]*"')
_PADDING = " \t\n\xa0\u200b\u3000"
# An end marker, added as a blank last row. If a cell ends with it, the cell's quote was never
# closed.
_END_MARKER = "\n\u200b\u200b\n"


@dataclass(frozen=True, slots=True)
class Row:
    """A row that is not blank. Cells are stripped, and empty ones at its end are dropped."""

    line: int
    cells: tuple[str, ...]

    def cell(self, column: int) -> str:
        """The cell in a column counted from 0, or "" if the row is shorter."""
        return self.cells[column] if column < len(self.cells) else ""

    def column(self, names: Collection[str]) -> int | None:
        """In a header row, the first column with one of these lower-case names."""
        headings = (" ".join(cell.replace("_", " ").lower().split()) for cell in self.cells)
        return next((index for index, name in enumerate(headings) if name in names), None)


def read_table(source: Source) -> list[Row]:
    """The rows of a file, or of standard input for `-`.

    Titles and the header are returned as rows too. Use `Row.column` to find the header.
    """
    return list(rows(read_text(source, limit=MAX_TABLE_BYTES), name_of(source)))


def rows(text: str, name: str, delimiter: str | None = None) -> Iterator[Row]:
    """The rows of `text`, without blank rows, `# comment` lines and Excel's `sep=` line."""
    delimiter = delimiter or find_delimiter(text) or "\t"
    check_lines(text, name)
    if declared := _SEP_LINE.match(text):
        text = "\n" * declared[0].count("\n") + text[declared.end() :]
    text = text.rstrip(_PADDING + delimiter)  # Spreadsheets may export a million empty rows.
    reader = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for record in reader:
            _refuse_open_quote(record, name, line)
            if len(record) > MAX_COLUMNS:
                raise InputError(f"{name}, line {line}: over the limit of {MAX_COLUMNS:,} columns.")
            cells = [cell.strip(_PADDING) for cell in record] if any(record) else []
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(line, tuple(cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {line}: a cell is over {csv.field_size_limit():,} characters long, "
            "or a quotation mark is never closed."
        ) from error


def check_lines(text: str, name: str) -> None:
    """Refuse a text with too many lines. Even an empty line takes time to read."""
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{name} has more than the limit of {MAX_LINES:,} lines. Split it.")


def _lines(text: str) -> Iterator[str]:
    for line in io.StringIO(text + _END_MARKER):
        yield "\n" if line[0] == "#" and _COMMENT.match(line) else line


def _refuse_open_quote(record: list[str], name: str, line: int) -> None:
    if record and record[-1].endswith(_END_MARKER):
        raise InputError(f"{name}, line {line}: a quotation mark is never closed.")


def declared_delimiter(text: str) -> str | None:
    """The delimiter that a first line such as `sep=;` names."""
    declared = _SEP_LINE.match(text)
    return declared[1] if declared else None


def find_delimiter(text: str) -> str | None:
    """The character that splits the most rows consistently, or None for a single column.

    `csv.Sniffer` does not work here: title rows confuse it, and for URLs it chooses "/" or ":".
    """
    if declared := declared_delimiter(text):
        return declared
    sample = _QUOTED.sub("x", _COMMENT.sub("", text[:MIB]))
    lines = list(islice(filter(str.strip, sample.split("\n")), SAMPLE_ROWS))
    best = max(_DELIMITERS, key=lambda delimiter: _delimiter_score(lines, delimiter))
    return best if any(best in line for line in lines) else None


def _delimiter_score(lines: list[str], delimiter: str) -> tuple[int, int]:
    """How many lines contain the delimiter, and how many of them share the most common count."""
    counts = Counter(line.count(delimiter) for line in lines if delimiter in line)
    return counts.total(), max(counts.values(), default=0)
