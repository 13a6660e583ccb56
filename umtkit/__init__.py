"""Learn to translate between two languages from monolingual text alone."""

from umtkit.version import __version__

__all__ = ["__version__"]
