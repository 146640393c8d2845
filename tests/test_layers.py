"""The rules of docs/architecture.md, read off the source."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SQL = r"\s*(?:SELECT .* FROM|(?:INSERT|REPLACE).* INTO|DELETE FROM|CREATE TABLE|PRAGMA) "


@pytest.fixture(scope="module")
def nodes():
    """Each node of the source, with its part of the package and its place."""
    found = []
    for file in (path.relative_to(ROOT) for path in ROOT.glob("gitmem/**/*.py")):
        part, tree = file.parts[1].removesuffix(".py"), ast.parse((ROOT / file).read_bytes())
        found += [(part, node, file) for node in ast.walk(tree)]
    return found


def outside(home, nodes, test):
    assert any(test(node) for part, node, _ in nodes if part == home)
    return [f"{file.as_posix()}:{n.lineno}" for part, n, file in nodes if part != home and test(n)]


def test_imports_point_one_way(nodes):
    rows = re.findall(r"(?m)^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text("utf-8"))
    order = [name for row in rows for name in re.findall(r"`(\w+)`", row)]
    for part, node, file in nodes:
        if isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}".split(".") for alias in node.names)
            used = {name[1] for name in names if name[0] == "gitmem"} - {"__version__"}
            assert all(order.index(one) <= order.index(part) for one in used), file


def test_no_modules_import_each_other_in_a_circle(nodes):
    imports = {file: set() for _, _, file in nodes}
    for _, node, file in nodes:
        for alias in node.names if isinstance(node, ast.ImportFrom) else ():
            package = Path(*node.module.split("."))
            named = (
                package / f"{alias.name}.py",
                package.with_suffix(".py"),
                package / "__init__.py",
            )
            imports[file].update([path for path in named if path in imports][:1])
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_only_the_git_package_runs_git(nodes):
    def runs_git(node):
        if isinstance(node, ast.List) and node.elts:
            return ast.unparse(node.elts[0]) in ("'git'", "git_program()")
        called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
        return re.search(r"repo\.(?:run|text|fields|attempt|spawn)$", called)

    assert outside("git", nodes, runs_git) == []


def test_only_the_index_has_sql(nodes):
    def is_sql(node):
        if isinstance(node, ast.Import):
            return any(alias.name == "sqlite3" for alias in node.names)
        return isinstance(node, ast.Constant) and re.match(SQL, str(node.value))

    homes = ("gitmem/database.py", "gitmem/history/")
    assert [at for at in outside("index", nodes, is_sql) if not at.startswith(homes)] == []


def test_only_the_command_line_prints(nodes):
    def prints(node):
        named = ast.unparse(node) if isinstance(node, ast.Name | ast.Attribute) else ""
        return named in ("print", "sys.stdout", "sys.stderr")

    assert outside("cli", nodes, prints) == []
