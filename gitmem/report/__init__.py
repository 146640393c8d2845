"""One HTML page that shows where the memory is, where it is in doubt, and what it costs."""
