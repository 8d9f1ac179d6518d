import ast
import graphlib
from pathlib import Path

SOURCES = {
    ".".join(path.relative_to(source).with_suffix("").parts).removesuffix(".__init__"): path
    for source in (Path(__file__).parents[1] / "packages").glob("*/src")
    for path in source.rglob("*.py")
}


def imported(path):
    """Also within functions. ``from a import b`` is of the module ``a.b``, if there is one."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in SOURCES else node.module for name in names)


def test_no_modules_import_each_other_in_a_circle():
    graph = {name: {*imported(path)} & SOURCES.keys() for name, path in SOURCES.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(SOURCES) > 100
