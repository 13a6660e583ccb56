"""Comparing words by their contexts, counted in text."""
