"""What a change to the code breaks, and the patterns by which a card recognises its mistake."""
