"""Learn to translate between two languages from monolingual text alone."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from umtkit.errors import UmtError
from umtkit.version import __version__

if TYPE_CHECKING:
    from umtkit.decoding.model import Model
    from umtkit.pipeline.runner import run

__all__ = ["Model", "UmtError", "__version__", "run"]

# Loaded on first use, so that the command starts without NumPy.
_HOMES = {"Model": "umtkit.decoding.model", "run": "umtkit.pipeline.runner"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'umtkit' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)
