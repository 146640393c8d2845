"""Find cards: by words, by meaning, and by how much they have mattered."""
