"""Fetching, cleaning and splitting corpora, and holding them as ids and batches for training."""
