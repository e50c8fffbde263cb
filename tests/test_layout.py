import ast
import tomllib
from pathlib import Path

import pytest

import intently

ROOT = Path(__file__).parent.parent
MAY_IMPORT = {
    "logic": set(),
    "models": {"logic"},
    "checker": {"logic", "models"},
    "agent": {"logic", "models"},
    "case_studies": {"logic", "models", "checker", "agent"},
    "app": {"logic", "models", "checker", "agent", "case_studies"},
}


def imported_from_the_top(path):
    """The first part of each name that the file imports from the package, however it is spelt."""
    depth = len(path.relative_to(ROOT).parts)
    for statement in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            continue
        start = ["intently"] * (getattr(statement, "level", 0) == depth)
        start += filter(None, [getattr(statement, "module", None)])
        for alias in statement.names:
            package, *rest = ".".join([*start, alias.name]).split(".")
            if package == "intently":
                yield rest[0] if rest else "__init__"


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_run_one_way(layer):
    # The public names at the top reach every layer, so only the last two may use them.
    public = {"__init__", *intently.__all__} if layer in ("case_studies", "app") else set()
    found = {name: path for path in (ROOT / layer).rglob("*.py") for name in imported_from_the_top(path)}
    allowed = MAY_IMPORT[layer] | {layer} | public
    assert {name: path for name, path in found.items() if name not in allowed} == {}
    assert MAY_IMPORT[layer].intersection(found) or layer == "logic"


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"][
        "packages"
    ]
    folders = [
        path.parent.relative_to(ROOT) for layer in MAY_IMPORT for path in (ROOT / layer).rglob("__init__.py")
    ]
    assert sorted(listed) == sorted(
        ["intently", *(".".join(["intently", *folder.parts]) for folder in folders)]
    )


def test_every_public_name_resolves():
    assert all(callable(getattr(intently, name)) for name in intently.__all__)
