"""What a card is: its fields, file format, scope and merging."""
