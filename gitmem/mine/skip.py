"""Moved to `code/skipped.py` and `history/kinds.py`."""

from gitmem.code.skipped import Skipped
from gitmem.history.kinds import is_bot, is_routine

__all__ = ["Skipped", "is_bot", "is_routine"]
