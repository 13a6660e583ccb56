"""Finding the text in documents, and replacing only that."""
