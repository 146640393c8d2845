"""What diffs show even when the message is terse, one module per signal."""
