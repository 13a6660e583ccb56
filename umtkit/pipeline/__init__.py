"""The chain from raw text to a report. `stages` defines it, and `runner` or Make runs it."""
