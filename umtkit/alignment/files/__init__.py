"""Lexicons and dictionaries on disk."""
