"""Talk to a person at a terminal, or to a pipe."""
