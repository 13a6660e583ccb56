"""A model behind a web page, and behind the API of LibreTranslate."""
