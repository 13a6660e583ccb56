"""How one output of a recipe came to be."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Record:
    """Files are given by name, with their digests."""

    output: str  # a file or a folder
    inputs: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # as the recipe wrote them
    swapped: dict[str, str] = field(default_factory=dict)  # as the user replaced them
    time: float = 0.0
    awaited: bool = False  # the shell is writing it, and no command will record it
