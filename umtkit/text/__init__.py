"""Turning raw text into a model's tokens, and tokens back into text."""
