"""Moved. Import from the new places."""

from gitmem.git.repo import MAX_BLOB_BYTES

__all__ = ["MAX_BLOB_BYTES"]
