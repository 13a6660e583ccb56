"""Translating with a trained model: search, the kinds of translator, and model folders."""
