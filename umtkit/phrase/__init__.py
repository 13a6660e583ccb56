"""Phrase-based translation: word alignment, extraction, the table, reordering and the decoder."""
