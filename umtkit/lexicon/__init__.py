"""Lexicon induction: which words translate each other, and the files that say so."""
