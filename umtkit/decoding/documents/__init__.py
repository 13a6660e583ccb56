"""Translating documents, whose structure, code, links and placeholders stay as they are."""
