"""`python -m umtkit` is `umt`."""

import sys

from umtkit.cli.main import umt

if __name__ == "__main__":
    sys.argv[0] = "umt"  # as outputs record it
    umt(prog_name="umt")
