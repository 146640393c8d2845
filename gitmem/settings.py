"""The team's settings."""

from __future__ import annotations

from typing import NamedTuple


class Settings(NamedTuple):
    ignore: tuple[str, ...] = ()
