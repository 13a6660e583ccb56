"""What a model doubts: alternatives to a translation, and a confidence for each word."""
