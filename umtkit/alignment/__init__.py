"""Aligning two languages: by counts, by word vectors, and word by word in sentence pairs."""
