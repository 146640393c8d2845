"""Have a model write cards from commits and conversations. The model proposes; gitmem checks."""
