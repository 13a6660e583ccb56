"""Lines a second of `Model.translate`, beside another checkout of umtkit.

    python benchmarks/translation_speed.py TEXT MODEL [--baseline CHECKOUT ITS_MODEL]

TEXT is raw, in the models' first language. Each side runs on one thread, in a process of its own,
and loading is not timed.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

PROGRAM = """
import sys, time
from pathlib import Path
from umtkit.threads import set_thread_count
set_thread_count(1)
from umtkit.decoding.model import Model
from umtkit.files import read_lines
model, lines = Model.load(Path(sys.argv[1]), "cpu"), list(read_lines(Path(sys.argv[2])))
translate = model.line_translator(*model.languages)
translate(lines[:3])
started = time.process_time()
translate(lines)
print(len(lines) / (time.process_time() - started))
"""


def speed(checkout: Path, model: Path, text: Path) -> float:
    command = [sys.executable, "-P", "-c", PROGRAM, model, text]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(checkout)}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--baseline", type=Path, nargs=2)
    given = parser.parse_args()
    ours = speed(Path(__file__).parents[1], given.model, given.text)
    print(f"{ours:.0f} lines a second")
    if given.baseline:
        theirs = speed(*given.baseline, given.text)
        print(f"the baseline: {theirs:.0f}, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
