"""Lay the facts out as a page."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gitmem.render.templates import shipped, shipped_text
from gitmem.text import visible

_ASPECT = 2.6  # The map's width over its height.


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


def page(facts: dict[str, Any]) -> str:
    folders = sorted(facts["folders"], key=_size, reverse=True)
    boxes = tiled([_size(folder) for folder in folders], Box(0, 0, _ASPECT, 1))
    busiest = max((folder["told"] for folder in folders), default=0) or 1
    tiles = [
        (
            folder,
            Box(b.left / _ASPECT, b.top, b.width / _ASPECT, b.height),
            (folder["told"] / busiest) ** 0.5,
        )
        for folder, b in zip(folders, boxes, strict=True)
    ]
    script = shipped_text("report.js")
    checksum = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    style = shipped_text("report.css")
    html = shipped("report.html.j2").render(
        facts, tiles=tiles, script=script, checksum=checksum, style=style
    )
    return visible(html)


def _size(folder: dict[str, Any]) -> float:
    """Roots keep a folder of fixtures from crowding out the code, and leave room for a label."""
    return float(2 + folder["files"] ** (1 / 3) + 3 * (folder["told"] + folder["doubt"]) ** 0.5)


def tiled(sizes: Sequence[float], box: Box) -> Iterator[Box]:
    """A box for each size, largest first: halve the sizes, and cut across the longer side."""
    if len(sizes) < 2:
        yield from [box] * len(sizes)
        return
    total = sum(sizes)
    middle = min(range(1, len(sizes)), key=lambda at: abs(2 * sum(sizes[:at]) - total))
    share = sum(sizes[:middle]) / total
    if box.width > box.height:
        first = box._replace(width=box.width * share)
        second = box._replace(left=box.left + first.width, width=box.width - first.width)
    else:
        first = box._replace(height=box.height * share)
        second = box._replace(top=box.top + first.height, height=box.height - first.height)
    yield from tiled(sizes[:middle], first)
    yield from tiled(sizes[middle:], second)
