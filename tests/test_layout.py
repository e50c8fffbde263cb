import ast
import tomllib
from pathlib import Path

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


def test_imports_run_one_way():
    for layer, allowed in MAY_IMPORT.items():
        for path in (ROOT / layer).rglob("*.py"):
            depth = len(path.relative_to(ROOT).parts)
            for statement in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(statement, ast.ImportFrom) and statement.level == depth and statement.module:
                    assert statement.module.split(".")[0] in allowed | {layer}, path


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
