"""Describing results: one HTML page about a work folder, and a model's card in words."""
