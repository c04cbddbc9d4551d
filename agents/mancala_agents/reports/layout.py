"""What every report shares: the template, and pictures that live inside the page."""

import base64
import io
import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup, escape

from mancala_agents.reports import charts, line_breaks
from mancala_agents.reports.tables import label
from mancala_agents.storage.files import write_text
from mancala_env import State
from mancala_env.render.picture import draw

_LONGEST_UNBROKEN = 22  # Characters. So many fit in a title on a phone.


def write(path: Path, template: str, **content: Any) -> None:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True
    )
    templates.filters |= {"board": _board, "breakable": _breakable, "chart": _chart, "label": label}
    page = templates.get_template(template).render(content)
    write_text(path, page.encode(errors="backslashreplace").decode())  # A path need not be UTF-8.


def _breakable(text: object, longest: int = _LONGEST_UNBROKEN) -> Markup:
    """Escaped text, in which a long name breaks between its parts and not within a number."""
    words = []
    for word in str(text).split(" "):
        pieces = line_breaks.pieces(word, longest)
        words.append("<wbr>".join(map(escape, pieces)))
    # Browsers also break after a hyphen, as in seed-0 and 1e-05.
    return Markup(re.sub(r"\w-\d", r'<span class="unbroken">\g<0></span>', " ".join(words)))


def _board(state: State, played_bin: int, better_bin: int) -> str:
    out = io.BytesIO()
    picture = draw(state, played_bin, ring_means="played", better_bin=better_bin)
    picture.save(out, "WEBP", quality=85)
    return _url("webp", out.getvalue())


def _chart(svg: str) -> str:
    return _url("svg+xml", charts.themed(svg).encode())


def _url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
