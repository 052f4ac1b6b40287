"""The box of one block, input or output: its size, and its SVG with the top left corner at the origin."""

from enum import IntEnum
from html import escape

from msgspec import Struct

from reportgen.core.record.architecture import Block, BlockKind, End, Step
from reportgen.core.text import printable, shorten
from reportgen.draw.picture import wording
from reportgen.draw.picture.lettering import TITLE_SIZE, clip, width_of, wrap

PAPER, INK, FAINT_INK, WIRE = "#fff", "#1b2230", "#475060", "#667085"
# All are dark enough for white text, and show as a tint on either paper.
COLOURS: dict[BlockKind, str] = {
    "convolution": "#2f6fd0",
    "residual": "#0b7f8c",
    "inverted residual": "#0b7f8c",
    "inception": "#9446c4",
    "dense": "#9446c4",
    "cell": "#9446c4",
    "branches": "#5560d6",
    "squeeze-and-excite": "#c03a7e",
    "attention": "#bf5510",
    "feed-forward": "#2f6fd0",
    "normalization": "#8a7010",
    "recurrent": "#bf5510",
    "detection head": "#c73838",
    "fully connected": "#7052d6",
    "embedding": "#c03a7e",
    "pooling": "#2a8048",
    "upsampling": "#bf5510",
    "join": "#667085",
    "activation": "#c73838",
    "other": "#667085",
}
_PAD = 8
_LINE = 15
_CHIP = 18
_CHIP_PITCH = 22
_MOST_CHIPS = 7
_RAIL = 14
_END_HEIGHT = 42


class Density(IntEnum):
    """How much room a block's steps get."""

    CHIPS = 0
    TWO_LINES = 1
    ONE_LINE = 2


class Card(Struct, frozen=True):
    width: int
    height: int
    svg: str


def text(x: float, y: float, words: str, style: str = "ink", attributes: str = "") -> str:
    """Ink is the picture's own colour."""
    colour = {"ink": "", "faint": f' class="faint" fill="{FAINT_INK}"', "badge": f' class="badge" fill="{PAPER}"'}[
        style
    ]
    return f'<text x="{x:.0f}" y="{y:.0f}"{colour}{attributes}>{escape(words)}</text>'


def tooltip(words: str) -> str:
    return f"<title>{escape(printable(words))}</title>"


_TITLE = f' font-size="{TITLE_SIZE}" font-weight="bold"'
_CENTRED = ' text-anchor="middle"'


def end_card(end: End, widest: int) -> Card:
    room = widest - 3 * _PAD
    name = clip(shorten(end.label, 200), room, is_title=True, keep_end=True)
    shape = "" if end.count > 1 else clip(wording.shape_line(end), room)
    width = min(widest, round(max(width_of(name, True), width_of(shape), 50)) + 4 * _PAD)
    parts = [
        tooltip(f"{shorten(end.label, 200)} {shape}"),
        f'<rect class="paper end" width="{width}" height="{_END_HEIGHT}" rx="{_END_HEIGHT // 2}" fill="{PAPER}" '
        f'stroke="{INK}" stroke-width="1.4"/>',
        text(width / 2, 18 if shape else 26, name, attributes=_TITLE + _CENTRED),
    ]
    if shape:
        parts.append(text(width / 2, 33, shape, "faint", _CENTRED))
    return Card(width, _END_HEIGHT, "".join(parts))


def block_card(block: Block, width: int, density: Density) -> Card:
    body = _Body(block, width)
    body.title()
    if density == Density.CHIPS and block.steps:
        body.chips()
        body.lines(wrap(block.detail, body.room, 2), "faint")
    else:
        words = "; ".join(filter(None, (wording.steps_line(block), block.detail)))
        most_lines = 2 if density == Density.TWO_LINES else 1
        # At its smallest a box has five lines, so that the most blocks and ends still fit the screen.
        if density != Density.ONE_LINE or body.y < 2 * _LINE:
            body.lines(wrap(words, body.room, most_lines), "faint")
    body.shape()
    body.figures()
    height = body.y + _PAD + 2
    svg = tooltip(wording.block_summary(block)) + _frame(block, width, height) + "".join(body.parts)
    return Card(width, height, svg)


def _frame(block: Block, width: int, height: int) -> str:
    colour = COLOURS[block.kind]
    size = f'width="{width}" height="{height}" rx="7"'
    parts = []
    if block.repeats > 1:
        parts.append(f'<rect class="paper" x="4" y="4" {size} fill="{PAPER}" stroke="{colour}" stroke-opacity=".6"/>')
    parts.append(f'<rect class="paper" {size} fill="{PAPER}"/>')
    parts.append(f'<rect class="body" {size} fill="{colour}" fill-opacity=".09" stroke="{colour}" stroke-width="1.3"/>')
    if block.mac_share:
        track = width - 2 * _PAD
        bar = f'x="{_PAD}" y="{height - 7}" height="3" rx="1.5" fill="{colour}"'
        parts.append(f'<rect {bar} width="{track}" fill-opacity=".18"/>')
        parts.append(f'<rect {bar} width="{track * block.mac_share:.1f}"/>')
    return "".join(parts)


class _Body:
    """Rows, added from the top. `y` is the bottom of the last."""

    def __init__(self, block: Block, width: int) -> None:
        self.block = block
        self.width = width
        self.room = width - 2 * _PAD
        self.y = 4
        self.parts: list[str] = []

    def title(self) -> None:
        room = self.room
        if self.block.repeats > 1:
            count = f"×{self.block.repeats:,}"
            badge = round(width_of(count, True)) + 10
            room -= badge - 2
            self.parts.append(
                f'<rect x="{self.width - badge - 4}" y="5" width="{badge}" height="18" rx="9" '
                f'fill="{COLOURS[self.block.kind]}"/>'
            )
            self.parts.append(text(self.width - 4 - badge / 2, 19, count, "badge", _TITLE + _CENTRED))
        self.lines(wrap(self.block.label, room, 2, is_title=True), "ink", _TITLE)
        self.y += 2

    def lines(self, lines: list[str], style: str, attributes: str = "") -> None:
        for line in lines:
            self.y += _LINE
            self.parts.append(text(_PAD, self.y, line, style, attributes))

    def shape(self) -> None:
        line = wording.shape_line(self.block)
        longer = f"{line}, {self.block.other_outputs:,} more"
        is_longer = self.block.other_outputs > 0 and width_of(longer) <= self.room
        self.lines([clip(longer if is_longer else line, self.room, keep_end=True)], "ink")

    def figures(self) -> None:
        words = wording.figures(self.block)
        if len(words) == 2 and sum(map(width_of, words)) + 4 <= self.room:
            self.lines(words[:1], "faint")
            self.parts.append(text(self.width - _PAD, self.y, words[1], "faint", ' text-anchor="end"'))
        else:
            self.lines([clip(word, self.room) for word in words], "faint")
        if self.block.mac_share:
            self.y += 2

    def chips(self) -> None:
        block = self.block
        steps = block.steps
        if len(steps) > _MOST_CHIPS:
            steps = [*steps[: _MOST_CHIPS - 1], Step("…", "other")]
        left = _PAD + (_RAIL // 2 if block.steps_are_branches else 0)
        right = self.width - left - (_RAIL if block.shortcut else 0)
        top = self.y + (10 if block.shortcut else 5)
        for row, step in enumerate(steps):
            self._chip(step, left, right, top + row * _CHIP_PITCH)
        self.y = top + len(steps) * _CHIP_PITCH - 4
        if block.steps_are_branches:
            self._rails(left, right, top, len(steps))
        elif block.shortcut:
            self._shortcut((left + right) // 2, right, top, len(steps))

    def _chip(self, step: Step, left: int, right: int, top: int) -> None:
        if step.has_shortcut:
            right -= _RAIL
            self._wire(f"M{right - 8} {top - 2}h14q4 0 4 4v{_CHIP - 4}q0 4-4 4h-14m3-3l-3 3 3 3")
        count = "" if step.repeats == 1 else f" ×{step.repeats:,}"
        words = clip(step.label, right - left - 6 - width_of(count)) + count
        self.parts.append(
            f'<rect x="{left}" y="{top}" width="{right - left}" height="{_CHIP}" rx="4" '
            f'fill="{COLOURS[step.kind]}" fill-opacity=".2"/>'
        )
        self.parts.append(text((left + right) / 2, top + 13, words, attributes=_CENTRED))

    def _rails(self, left: int, right: int, top: int, count: int) -> None:
        """The branches hang side by side between a fork and a join."""
        middles = [top + _CHIP // 2 + row * _CHIP_PITCH for row in range(count)]
        ties = "".join(f"M{left - 6} {y}h6M{right} {y}h6" for y in middles)
        self._wire(f"{ties}M{left - 6} {middles[0]}V{middles[-1]}M{right + 6} {middles[0]}V{middles[-1]}")

    def _shortcut(self, middle: int, right: int, top: int, count: int) -> None:
        join = self.y + 9
        links = "".join(f"M{middle} {top + row * _CHIP_PITCH - 4}v4" for row in range(count + 1))
        self._wire(f"{links}M{middle} {top - 4}H{right + 4}q5 0 5 5V{join - 5}q0 5-5 5H{middle + 5}")
        self.parts.append(f'<circle class="wire" cx="{middle}" cy="{join}" r="5" fill="none" stroke="{WIRE}"/>')
        signs = {"add": "m-3 0h6m-3-3v6", "multiply": "m-2-2l4 4m0-4l-4 4", "concat": "m-1.5-3v6m3-6v6"}
        self._wire(f"M{middle} {join}{signs[self.block.shortcut or 'add']}")
        self.y = join + 3

    def _wire(self, path: str) -> None:
        self.parts.append(f'<path class="wire" d="{path}" fill="none" stroke="{WIRE}" stroke-width="1.1"/>')
