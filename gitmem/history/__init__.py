"""Read commits once, and tell what kind each is."""
