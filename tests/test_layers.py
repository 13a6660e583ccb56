"""Imports go one way. Those within functions count too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import umtkit

ROOT = Path(umtkit.__file__).parent
LAYERS = {
    "umtkit": [
        *("version", "errors", "threads", "runtime", "binaries", "files", "languages", "config"),
        *("ledger", "text", "documents"),
        *("data", "embeddings", "statistical", "alignment", "phrase", "models", "decoding"),
        *(
            "evaluation",
            "training",
            "speaker",
            "report",
            "serve",
            "pipeline",
        ),
        *("cli", "__main__", "__init__"),
    ],
    "umtkit.alignment": [
        *("__init__", "retrieval", "spelling", "files", "mapping", "induction", "verdict"),
        *("folder", "counts", "methods"),
    ],
}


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


@pytest.mark.parametrize("package", LAYERS)
def test_no_package_imports_one_above_it(imports, package):
    def layer(module):
        inner = module.removeprefix(f"{package}.")
        return None if inner == module else LAYERS[package].index(inner.split(".")[0])

    pairs = ((module, other) for module, others in imports.items() for other in others)
    ranked = ((pair, list(map(layer, pair))) for pair in pairs)
    assert [pair for pair, found in ranked if None not in found and found[0] < found[1]] == []


def test_modules_form_no_circle(imports):
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)
