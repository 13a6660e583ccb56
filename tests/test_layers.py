"""Imports go one way. Those within functions count too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import umtkit

ROOT = Path(umtkit.__file__).parent
LAYERS = [
    *("version", "errors", "threads", "runtime", "files", "languages", "config", "ledger"),
    *("text", "documents", "data", "embeddings", "statistical", "lexicon", "alignment", "phrase"),
    *("networks", "decoding", "evaluation", "training", "speaker", "report", "serve", "pipeline"),
    *("cli", "__main__", "__init__"),
]


@pytest.fixture(scope="module")
def imports():
    paths = {
        ".".join(p.relative_to(ROOT.parent).with_suffix("").parts): p for p in ROOT.rglob("*.py")
    }

    def imported(path):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (name.name for name in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (node.module, *(f"{node.module}.{name.name}" for name in node.names))

    return {module: set(imported(path)) & paths.keys() for module, path in paths.items()}


def test_no_package_imports_one_above_it(imports):
    def layer(module):
        return LAYERS.index(module.split(".")[1])

    pairs = ((module, other) for module, others in imports.items() for other in others)
    assert [pair for pair in pairs if layer(pair[0]) < layer(pair[1])] == []


def test_modules_form_no_circle(imports):
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)
