"""Bring in what people wrote for their agents, and write cards out for other tools."""
