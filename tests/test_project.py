"""Promises about the project as a whole."""

import ast
import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import AsyncMock

import pytest

import dialog_module

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("models/*/*.md"), *ROOT.glob("[ep]*/*.md")]


def test_imports_point_the_way_that_the_architecture_page_says():
    rows = re.findall(r"^\| (`.*?`) \|", (ROOT / "docs" / "architecture.md").read_text(), re.MULTILINE)
    level = {folder: number for number, row in enumerate(rows) for folder in re.findall(r"\w+", row)}
    backwards = []
    for path in (ROOT / "dialog_module").glob("*/**/*.py"):
        own = path.relative_to(ROOT).parts[1]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("dialog_module."):
                other = node.module.split(".")[1]
                if other != own and level.get(other, -1) >= level[own]:
                    backwards.append(f"{path}: {node.module}")
    assert backwards == []


def test_a_node_imports_nothing_that_only_training_or_the_monitor_needs():
    code = "import sys, dialog_module.node.service; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).split()
    assert "numpy" in loaded and not {"scipy", "aiohttp", "tqdm", "nats"} & set(loaded)


def test_every_public_name_can_be_imported():
    assert all(getattr(dialog_module, name) for name in dialog_module.__all__)


def test_the_examples_import_only_names_that_are_public():
    imports = [node for path in (ROOT / "examples").rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]
    ours = [node for node in imports if isinstance(node, ast.ImportFrom) and node.module.startswith("dialog_module")]
    names = {alias.name for node in ours for alias in node.names}
    public = {*dialog_module.__all__, "open_files", "utterances"}
    assert names and names <= {*public, *vars(dialog_module.events), *vars(dialog_module.control)}


async def test_the_examples_of_the_python_page_run(start_node):
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL):
        exec(example, names)
    node = start_node()
    assert "inform" in await names["main"](node.input, node.output)
    handler = AsyncMock()
    await names["follow"](handler)
    assert isinstance(handler.call_args.args[0], dialog_module.events.Summary)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files_and_headings_that_exist(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!https?:)([^) ]+)\)", page.read_text())
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
