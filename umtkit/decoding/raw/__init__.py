"""Translating raw text, and carrying across what is no word."""
