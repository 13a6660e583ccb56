"""Run a recipe, and print the time and the peak memory of each of its commands.

    python benchmarks/stages.py europarl WORK -- DATA=folder SYSTEM=phrase MONO_LINES=50000

Times are summed over a command's calls. Memory is that of its largest process, mapped files
included. Run nothing else meanwhile.
"""

import argparse
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from umtkit.runtime.journal import JOURNAL, read_journal

RECIPES = Path(__file__).parents[1] / "recipes"


def print_costs(work: Path) -> None:
    calls = defaultdict(list)
    for entry in read_journal(work / JOURNAL):
        calls[entry["name"]].append((entry["seconds"], entry["gigabytes"]))
    print("| command | calls | seconds | GB |")
    for name, figures in calls.items():
        seconds, gigabytes = zip(*figures, strict=True)
        print(f"| `{name}` | {len(figures)} | {sum(seconds):.0f} | {max(gigabytes):.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe")
    parser.add_argument("work", type=Path)
    parser.add_argument("variables", nargs="*", help="for make, and perhaps its targets")
    given = parser.parse_intermixed_args()
    work = given.work.resolve()
    command = ["make", "-C", RECIPES / given.recipe, f"WORK={work}", *given.variables]
    subprocess.run(command, stdout=sys.stderr, check=True)
    print_costs(work)


if __name__ == "__main__":
    main()
