"""Whether a lexicon is right, judged with no gold data."""
