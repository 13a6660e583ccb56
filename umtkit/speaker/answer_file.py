"""The answers of a work folder, which are an input of its model as the texts are."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from umtkit.errors import MethodFailed
from umtkit.runtime.digests import digest_of
from umtkit.runtime.staging import staged_file
from umtkit.speaker.table import Answer, add_answers, answer_lines, has_text


class HarmfulAnswers(MethodFailed):
    """New answers make the model clearly worse."""


class AnswerFile:
    def __init__(self, work: Path) -> None:
        self.path = work / "answers.tsv"

    def digest(self) -> str:
        return digest_of(self.path) if self.path.is_file() else ""

    def read(self, languages: Sequence[str]) -> dict[Answer, int]:
        """Give each answer with the number of its line."""
        return answer_lines(self.path, languages, parted=False) if has_text(self.path) else {}

    @contextmanager
    def adding(self, answers: Iterable[Answer]) -> Iterator[None]:
        """Add them at once, so that a stop loses none. They leave again if they do harm."""
        before = self.path.read_bytes() if self.path.exists() else None
        if new := list(answers):
            add_answers(self.path, new)
        written = self.digest()
        try:
            yield
        except HarmfulAnswers:
            if new and self.digest() == written:  # or somebody has added more meanwhile
                if before is None:
                    self.path.unlink()
                else:
                    with staged_file(self.path) as staged:
                        staged.write_bytes(before)
            raise
