"""Scoring translations and models, with and without references."""
