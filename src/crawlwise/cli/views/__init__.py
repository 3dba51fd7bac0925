"""How each command's result looks in a terminal."""
