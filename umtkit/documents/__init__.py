"""Finding the text in documents, and replacing it while their markup stays as it is."""
