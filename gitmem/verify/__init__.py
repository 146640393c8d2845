"""Judge whether a card still holds in a checkout."""
