"""Reading text like `a=1,b=yes`, as rules and agent specs have it."""

import re

from mancala_env.errors import InputError, shown

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def parse_pairs(text: str) -> dict[str, str]:
    """Read `a=1,b=2`."""
    pairs: dict[str, str] = {}
    for pair in filter(str.strip, text.split(",")):
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise InputError(f"expected NAME=VALUE, not {shown(pair.strip())}")
        if name in pairs:
            raise InputError(f"{shown(name)} is given twice in {shown(text)}")
        pairs[name] = value
    return pairs


def typed(text: str) -> object:
    """A number, a truth or None if the text looks like one. Quotes keep it text."""
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1]
    if re.fullmatch(r"[+-]?\d{1,99}(_\d{1,9}){0,9}", text):
        return int(text)
    if re.fullmatch(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", text):
        return float(text)
    return (_TRUTH | {"none": None}).get(text.lower(), text)
