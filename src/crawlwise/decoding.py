"""Bytes to text."""

from __future__ import annotations

import codecs
import re

# Python also has codecs such as "punycode" and "unicode_escape", which no site may choose for us.
_WEB_CODECS = re.compile(r"utf-8$|cp(?:8|9[345]|125)|iso|koi8|mac-|shift_jis|euc_|gb|big5|tis")


def web_encoding(label: bytes) -> str | None:
    """The codec for a charset that a document declares, if it is one that keeps ASCII as it is."""
    try:
        codec = codecs.lookup(label.decode("ascii")).name
    except (LookupError, ValueError):
        return None
    if codec == "iso8859-1":  # Browsers read it so, and writers count on that.
        return "cp1252"
    return codec if _WEB_CODECS.match(codec) else None
