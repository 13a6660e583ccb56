"""Serving a model through a web page, and through the API of LibreTranslate."""
