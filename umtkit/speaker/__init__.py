"""A speaker in the loop: what to ask, and learning from the answers."""
