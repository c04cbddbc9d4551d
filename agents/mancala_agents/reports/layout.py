"""What every report shares: the template, and pictures that live inside the page."""

import base64
import io
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from mancala_agents.reports import charts
from mancala_agents.reports.tables import label
from mancala_agents.storage.files import write_text
from mancala_env import State
from mancala_env.render.picture import draw


def write(path: Path, template: str, **content: Any) -> None:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True
    )
    templates.filters |= {"board": _board, "chart": _chart, "label": label}
    page = templates.get_template(template).render(content)
    write_text(path, page.encode(errors="backslashreplace").decode())  # A path need not be UTF-8.


def _board(state: State, played_bin: int) -> str:
    out = io.BytesIO()
    draw(state, played_bin, ring_means="played").save(out, "WEBP", quality=85)
    return _url("webp", out.getvalue())


def _chart(svg: str) -> str:
    return _url("svg+xml", charts.themed(svg).encode())


def _url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
