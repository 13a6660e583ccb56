"""Run a recipe, and print the time and the peak memory of each of its commands.

    python benchmarks/stages.py europarl WORK -- DATA=folder SYSTEM=phrase MONO_LINES=50000

Times are summed over a command's calls. Memory is that of its largest process, mapped files
included. Run nothing else meanwhile.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

RECIPES = Path(__file__).parents[1] / "recipes"
UMT = Path(sys.executable).with_name("umt")
MEASURE = "--measure"  # how make calls this file, in place of umt


def measure(record: Path, arguments: list[str]) -> int:
    started = time.monotonic()
    _, status, usage = os.wait4(subprocess.Popen([UMT, *arguments]).pid, 0)
    name = " ".join(arguments[: 2 if arguments[0] == "bpe" else 1])
    gigabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    with record.open("a") as stream:
        print(json.dumps([name, time.monotonic() - started, gigabytes]), file=stream)
    return os.waitstatus_to_exitcode(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe")
    parser.add_argument("work", type=Path)
    parser.add_argument("variables", nargs="*", help="for make, and perhaps its targets")
    given = parser.parse_intermixed_args()
    work = given.work.resolve()
    record = work / "stages.jsonl"
    umt = f"UMT={sys.executable} {Path(__file__).resolve()} {MEASURE} {record}"
    command = ["make", "-C", RECIPES / given.recipe, f"WORK={work}", umt, *given.variables]
    subprocess.run(command, stdout=sys.stderr, check=True)
    calls = defaultdict(list)
    for name, *figures in map(json.loads, record.read_text().splitlines()):
        calls[name].append(figures)
    print("| command | calls | seconds | GB |")
    for name, figures in calls.items():
        seconds, gigabytes = zip(*figures, strict=True)
        print(f"| `{name}` | {len(figures)} | {sum(seconds):.0f} | {max(gigabytes):.2f} |")


if __name__ == "__main__":
    if sys.argv[1:2] == [MEASURE]:
        sys.exit(measure(Path(sys.argv[2]), sys.argv[3:]))
    main()
