"""Documents, with no model: that they come back byte for byte, and how their cost grows.

    python benchmarks/documents.py [FOLDER]

It times inputs of 0.2 and 2 million characters, each in a process of its own. Their translator
writes capitals, so that every segment is replaced. Then it checks each document in FOLDER.
"""

import argparse
import logging
import resource
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from umtkit.documents.document import Document
from umtkit.documents.formats import TRANSLATED, format_at
from umtkit.errors import InputError

SIZES = 200_000, 2_000_000
TEXT = "A man in a {}red shirt{} walks his dog along the river, and a child follows them."
CUE = "00:00:01{0}000 --> 00:00:02{0}000\n"
RUN = "</w:t></w:r><w:r><w:rPr>{}</w:rPr><w:t>".format
WORD = '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
UNIT = "<trans-unit><source>{}</source></trans-unit>\n".format(TEXT.format("<g>", "</g>"))
PARAGRAPH = "<w:p><w:r><w:t>{}</w:t></w:r></w:p>".format(TEXT.format(RUN("<w:b/>"), RUN("")))
# Each has a format, a start, what is repeated, and an end.
INPUTS = {
    "html": ("html", "", "<p>{}</p>\n".format(TEXT.format("<b>", "</b>")), ""),
    "markdown": ("markdown", "", TEXT.format("*", "*") + "\n\n", ""),
    "srt": ("srt", "", "1\n" + CUE.format(",") + TEXT.format("<i>", "</i>\n") + "\n\n", ""),
    "vtt": ("vtt", "WEBVTT\n\n", CUE.format(".") + TEXT.format("<i>", "</i>\n") + "\n\n", ""),
    "po": ("po", "", 'msgid "{}"\nmsgstr ""\n\n'.format(TEXT.format("%d ", "s")), ""),
    "xliff": ("xliff", "<xliff><file>", UNIT, "</file></xliff>"),
    "usfm": ("usfm", "", "\\v 1 " + TEXT.format("\\nd ", "\\nd*") + "\n", ""),
    "docx": ("docx", WORD, PARAGRAPH, "</w:document>"),
    "html, unended tags": ("html", "", "<a ", ""),
    "html, unclosed elements": ("html", "", "<div>a dog ", ""),
    "markdown, one paragraph": ("markdown", "", TEXT.format("<b>", "</b>") + "\n", ""),
    "srt, one cue": ("srt", CUE.format(","), TEXT.format("", "") + "\n", ""),
}


def cost(name: str, size: int) -> tuple[float, float]:
    """Give the processor's seconds, and the MB that the process grew by."""
    kind, start, repeated, end = INPUTS[name]

    def translate(count: int) -> None:
        content = (start + repeated * count + end).encode()
        if kind == "docx":
            with ZipFile(packed := BytesIO(), "w", ZIP_DEFLATED) as package:
                package.writestr("word/document.xml", content)
            content = packed.getvalue()
        Document(content, kind).translated(lambda lines: list(map(str.upper, lines)), "fr")

    translate(1)
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    translate(size // len(repeated))
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return time.process_time() - started, grown / 1000


def check(folder: Path) -> None:
    counts = Counter[str]()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        try:
            if (kind := format_at(path)) in TRANSLATED:
                content = path.read_bytes()
                is_same = Document(content, kind, path).translated(list, "xx") == content
                counts[kind if is_same else f"CHANGED {path}"] += 1
        except InputError as error:
            counts["refused"] += 1
            print(error)
    print(dict(counts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    logging.getLogger("umtkit").setLevel(logging.ERROR)
    folder = parser.parse_args().folder
    print("| input | seconds | at ten times the size | MB | at ten times the size |")
    for name in INPUTS:
        costs = []
        for size in SIZES:
            with ProcessPoolExecutor(1) as process:
                costs.append(process.submit(cost, name, size).result())
        (seconds, grown), (more_seconds, more_grown) = costs
        print(f"| {name} | {seconds:.2f} | {more_seconds:.2f} | {grown:.0f} | {more_grown:.0f} |")
    if folder:  # last, as the processes above would inherit its memory
        check(folder)


if __name__ == "__main__":
    main()
