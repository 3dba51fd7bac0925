"""The local web page and its JSON API. They only present the library's results."""
