"""A position as a picture, drawn with Pillow so that no display is needed.

Drawing is slow, so the board, each heap of stones and each number are drawn once and then pasted.
"""

import math
from functools import cache, lru_cache

from PIL import Image, ImageDraw, ImageFont

from mancala_env.arrays import CLOSED
from mancala_env.game.state import CLOSED_MARK, State, bin_number
from mancala_env.render.text import legend, status

_SMOOTHING = 2  # Drawn this much larger, then reduced.
_GOLDEN_ANGLE = 2.39996

# In pixels. A pair has a value for each seat.
_HEIGHT = 320
_CELL = 80  # From one pit to the next.
_RADIUS = 33
_MIDDLE = 140
_ROW_Y = (186, 94)
_OUTWARD = (1, -1)  # Down from A's row, and up from B's.

_PAPER = "#faf6ef"
_WOOD = "#d9ad73"
_EDGE = "#9a6b36"
_INK = "#33261a"
_GOLD = "#ffd23f"
_GREEN = "#0b6b34"  # Far darker than the gold, so that the two differ without colour too.
_STRONG = ("#b3261e", "#1a56b0")
_HOLLOW = ("#c9483d", "#3b73c8")
_STONES = ("#fffaf0", "#f3e3bd", "#dfeee3", "#e6e1f0")


def draw(
    state: State,
    last_bin: int = 0,
    note: str | None = None,
    *,
    ring_means: str = "last move",
    better_bin: int = 0,
) -> Image.Image:
    """A's bins are red and B's blue. A gold ring marks the last move, a bar the side to move.

    `better_bin` gets a green ring.
    """
    pits = state.rules.pits
    rings = {better_bin: _GREEN, last_bin: _GOLD}
    moving = not state.is_over and note is None
    picture = _bare_board(pits, state.player if moving else None).copy()

    def paste(part: Image.Image, x: int, y: int) -> None:
        picture.paste(part, (x - part.width // 2, y - part.height // 2))

    for index, count in enumerate(state.board):
        seat, place = divmod(index, pits + 1)
        x = _column(pits, seat, place)
        outward = _OUTWARD[seat]
        if place == pits:
            paste(_store(seat, count), x, _MIDDLE)
            paste(_number(count), x, _MIDDLE + outward * 96)
        else:
            ring = rings.get(bin_number(pits, seat, place))
            paste(_pit(seat, count, ring), x, _ROW_Y[seat])
            paste(_number(count), x, _ROW_Y[seat] + outward * 50)
    words = note or status(state)
    if last_bin:
        words += f"  |  {ring_means}: bin {last_bin}"
    if better_bin:
        words += f"  |  better: bin {better_bin}"
    if legend(state):
        words += f"  |  {legend(state)}"
    colour = _STRONG[state.player] if moving else _INK
    paste(_caption(picture.width, words, colour), picture.width // 2, 298)
    return picture


def _width(pits: int) -> int:
    return max(_CELL * (pits + 2) + 32, 400)


def _column(pits: int, seat: int, place: int) -> int:
    """The x of a pit's centre, or of the store's for the place `pits`."""
    left = (_width(pits) - _CELL * (pits + 2)) // 2
    return left + _CELL // 2 + _CELL * (pits - place if seat else place + 1)


@cache
def _bare_board(pits: int, mover: int | None) -> Image.Image:
    width = _width(pits)
    canvas = _Canvas(width, _HEIGHT, _PAPER)
    canvas.box(width / 2, _MIDDLE, _CELL * (pits + 2) / 2 + 8, 112, _WOOD, _EDGE, corner=44)
    for seat, outward in enumerate(_OUTWARD):
        colour = _STRONG[seat]
        for place in range(pits):
            label = f"bin {bin_number(pits, seat, place)}"
            canvas.text(_column(pits, seat, place), _ROW_Y[seat] + outward * 80, label, 14, colour)
        canvas.text(_column(pits, seat, pits), _MIDDLE + outward * 126, "AB"[seat], 16, colour)
        if seat == mover:
            canvas.box(width / 2, _MIDDLE + outward * 112, _CELL * pits / 2, 3, colour)
    return canvas.finished()


@lru_cache(maxsize=256)
def _pit(seat: int, count: int, ring: str | None) -> Image.Image:
    half = _RADIUS + 6
    canvas = _Canvas(2 * half, 2 * half, _WOOD)
    if ring:
        canvas.box(half, half, _RADIUS + 5, _RADIUS + 5, ring)
    if count == CLOSED:
        canvas.box(half, half, _RADIUS, _RADIUS, _INK, _STRONG[seat])
        canvas.text(half, half, CLOSED_MARK, 40, _PAPER)
    else:
        canvas.box(half, half, _RADIUS, _RADIUS, _HOLLOW[seat], _STRONG[seat])
        canvas.stones(half, half, count)
    return canvas.finished()


@lru_cache(maxsize=256)
def _store(seat: int, count: int) -> Image.Image:
    x, y = _RADIUS + 1, 82
    canvas = _Canvas(2 * x, 2 * y, _WOOD)
    canvas.box(x, y, _RADIUS, 80, _HOLLOW[seat], _STRONG[seat])
    canvas.stones(x, y, count, stretch=2.5)
    return canvas.finished()


@cache
def _number(count: int) -> Image.Image:
    canvas = _Canvas(44, 20, _WOOD)
    if count != CLOSED:
        canvas.text(22, 10, str(count), 20, _INK)
    return canvas.finished()


@lru_cache(maxsize=64)
def _caption(width: int, words: str, colour: str) -> Image.Image:
    canvas = _Canvas(width, 32, _PAPER)
    canvas.text(width / 2, 16, words, 17, colour)
    return canvas.finished()


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size * _SMOOTHING)


class _Canvas:
    """Shapes are placed by their centres, in pixels of the final picture."""

    def __init__(self, width: int, height: int, background: str) -> None:
        self._image = Image.new("RGB", (width * _SMOOTHING, height * _SMOOTHING), background)
        self._pen = ImageDraw.Draw(self._image)

    def finished(self) -> Image.Image:
        return self._image.reduce(_SMOOTHING)

    def box(
        self,
        x: float,
        y: float,
        half_width: float,
        half_height: float,
        fill: str,
        outline: str | None = None,
        corner: float | None = None,
    ) -> None:
        edges = x - half_width, y - half_height, x + half_width, y + half_height
        scaled = [round(edge * _SMOOTHING) for edge in edges]
        radius = (corner or min(half_width, half_height)) * _SMOOTHING
        self._pen.rounded_rectangle(scaled, radius, fill, outline, _SMOOTHING)

    def text(self, x: float, y: float, text: str, size: int, fill: str) -> None:
        self._pen.text((x * _SMOOTHING, y * _SMOOTHING), text, fill, _font(size), anchor="mm")

    def stones(self, x: float, y: float, count: int, stretch: float = 1.0) -> None:
        """A sunflower spiral, which shrinks its stones once they would no longer fit."""
        size = min(7.0, 22 * math.sqrt(stretch / max(count, 1)))
        spread = min(size * 1.3, (_RADIUS - size - 2) / math.sqrt(max(count, 1)))
        tall = min(stretch, (size * 1.3 / spread) ** 2)
        for stone in range(count):
            distance = spread * math.sqrt(stone + 0.5) if count > 1 else 0
            angle = stone * _GOLDEN_ANGLE
            across = distance * math.cos(angle)
            down = distance * math.sin(angle) * tall
            self.box(x + across, y + down, size, size, _STONES[stone % 4], "#4a3a2a")
