"""Phrase-based translation: phrase extraction, the table, reordering and the decoder."""
