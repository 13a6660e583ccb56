"""Lexicon induction: from two vocabularies to a lexicon."""
