"""What each stage costs, by the size of the text."""

from pathlib import Path
from typing import NamedTuple


class Size(NamedTuple):
    tokens: float

    @classmethod
    def in_work(cls, work: Path) -> "Size | None":
        found = [path.stat().st_size for path in work.glob("text/tidy.*")]
        return cls(max(found) / 5.5) if found else None


def command_seconds(command: str, output: Path, size: Size) -> float:
    return 0.5 + size.tokens * {"train-phrase": 3e-4, "backtranslate": 2e-3, "induce": 5e-5}.get(
        command, 3e-6
    )
