import ast
from pathlib import Path

import umtkit

LAYERS = [
    *("errors", "memory", "threads", "compiled", "progress", "provenance"),
    *("digests", "authorship", "locks", "staging", "overlap", "files", "arrays"),
    *("config", "devices", "ranks", "stopping", "processes", "streams", "journal", "workfolder"),
    *("text", "data", "embeddings", "alignment", "statistical", "models", "decoding"),
    *("evaluation", "training", "report", "cli"),
]


def test_imports_go_one_way():
    root = Path(umtkit.__file__).parent
    upward = []
    for path in set(root.rglob("*.py")) - {root / "__init__.py"}:
        own = LAYERS.index(path.relative_to(root).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("umtkit."):
                upward += [(path.name, node.module)] * (
                    LAYERS.index(node.module.split(".")[1]) > own
                )
    assert upward == []
