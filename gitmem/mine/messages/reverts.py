"""Reverts that say why: what was tried, and what went wrong."""

from __future__ import annotations

import re
from typing import NamedTuple


class Reverted(NamedTuple):
    ids: tuple[str, ...]  # As the message spells them, so perhaps abbreviated.
    subject: str  # Empty if the message does not quote it.


def reverted_by(message: str) -> Reverted | None:
    """What a commit says it undoes; None if it is no revert."""
    ids = re.findall(r"This reverts commit ([0-9a-f]{7,64})", message)
    subject = re.match(r'Revert "(.+)"', message)
    return Reverted(tuple(ids), subject[1] if subject else "") if ids or subject else None
