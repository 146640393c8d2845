"""Keep cards as files in the trees of git refs."""
