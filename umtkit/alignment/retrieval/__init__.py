"""Finding each word's best matches in the other language."""
