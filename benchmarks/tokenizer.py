"""Time `umt tokenize` on one core, beside another checkout of umtkit.

python benchmarks/tokenizer.py mono.fr --lang fr --baseline ../umtkit-0.1.0 --lines 50000 200000
"""

import argparse
import os
import subprocess
import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from umtkit.files import read_lines, write_lines


def processor_seconds(checkout: Path, text: Path, language: str) -> float:
    command = [Path(sys.executable).with_name("umt"), "-q", "tokenize", "--lang", language, text]
    command += ["--threads", "1", "-o", text.with_name("tokens")]
    process = subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(checkout)})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"umt failed in {checkout}")
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--lang", required=True)
    parser.add_argument("--baseline", type=Path, required=True)
    parser.add_argument("--lines", type=int, nargs="+", required=True)
    given = parser.parse_args()
    for lines in given.lines:
        with TemporaryDirectory() as folder:
            write_lines(text := Path(folder, "text"), islice(read_lines(given.text), lines))
            checkouts = Path(__file__).parents[1], given.baseline
            own, old = (processor_seconds(checkout, text, given.lang) for checkout in checkouts)
        print(f"{lines:,} lines: {own:.1f} s, against {old:.1f} s: {old / own:.1f} times as fast")


if __name__ == "__main__":
    main()
