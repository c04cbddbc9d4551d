"""A position as a picture, drawn with Pillow so that no display is needed."""

import math
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from mancala_env.game.state import State
from mancala_env.render.text import status

_SMOOTHING = 2  # Drawn this much larger, then reduced.
_CELL, _HEIGHT, _RADIUS = 80, 320, 33
_ROW_Y = (186, 94)
_PAPER, _WOOD, _EDGE, _INK, _GOLD = "#faf6ef", "#d9ad73", "#9a6b36", "#33261a", "#ffd23f"
_STRONG = ("#b3261e", "#1a56b0")
_HOLLOW = ("#c9483d", "#3b73c8")
_STONES = ("#fffaf0", "#f3e3bd", "#dfeee3", "#e6e1f0")


def draw(
    state: State, last_bin: int = 0, note: str | None = None, *, ring_means: str = "last move"
) -> Image.Image:
    """A's bins are red and B's blue. A gold ring marks the last move, a bar the side to move."""
    pits = state.rules.pits
    width = max(_CELL * (pits + 2) + 32, 400)
    left = (width - _CELL * (pits + 2)) / 2
    canvas = _Canvas(width)
    canvas.box(width / 2, 140, _CELL * (pits + 2) / 2 + 8, 112, _WOOD, _EDGE, corner=44)
    for seat in (0, 1):
        counts = state.board[seat * (pits + 1) : (seat + 1) * (pits + 1)]
        outward = -1 if seat else 1
        y = _ROW_Y[seat]
        for place, count in enumerate(counts):
            x = left + _CELL * (pits + 0.5 - place if seat else place + 1.5)
            if place == pits:
                canvas.box(x, 140, _RADIUS, 80, _HOLLOW[seat], _STRONG[seat])
                canvas.stones(x, 140, count, stretch=2.5)
                canvas.text(x, 140 + outward * 96, str(count), 20, _INK)
                canvas.text(x, 140 + outward * 126, "AB"[seat], 16, _STRONG[seat])
                continue
            number = seat * pits + place + 1
            if number == last_bin:
                canvas.box(x, y, _RADIUS + 5, _RADIUS + 5, _GOLD)
            canvas.box(x, y, _RADIUS, _RADIUS, _HOLLOW[seat], _STRONG[seat])
            canvas.stones(x, y, count)
            canvas.text(x, y + outward * 50, str(count), 20, _INK)
            canvas.text(x, y + outward * 80, f"bin {number}", 14, _STRONG[seat])
    moving = not state.is_over and note is None
    if moving:
        y = 140 + (-112 if state.player else 112)
        canvas.box(width / 2, y, _CELL * pits / 2, 3, _STRONG[state.player])
    caption = (note or status(state)) + (f"  |  {ring_means}: bin {last_bin}" if last_bin else "")
    canvas.text(width / 2, 298, caption, 17, _STRONG[state.player] if moving else _INK)
    return canvas.image.reduce(_SMOOTHING)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size * _SMOOTHING)


class _Canvas:
    """Shapes are placed by their centres, in pixels of the final picture."""

    def __init__(self, width: int) -> None:
        self.image = Image.new("RGB", (width * _SMOOTHING, _HEIGHT * _SMOOTHING), _PAPER)
        self._pen = ImageDraw.Draw(self.image)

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
            distance, angle = spread * math.sqrt(stone + 0.5) * (count > 1), stone * 2.39996
            across, down = distance * math.cos(angle), distance * math.sin(angle) * tall
            self.box(x + across, y + down, size, size, _STONES[stone % 4], "#4a3a2a")
