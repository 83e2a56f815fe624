"""The docs' examples run, their links lead somewhere, and their tables are complete."""

import os
import re
from pathlib import Path

import pytest

import memgrpc
from memgrpc.cli import cli
from memgrpc.integrations.mcp import SETS
from memgrpc.settings import FIELDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return "".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.S))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_the_examples_run_and_print_what_they_say(page, server, capsys):
    server.client.erase_user("ana")
    code = examples(page).replace("127.0.0.1:50051", server.address)
    exec(code, {"ana": server.client.scope("ana", "assistant")})
    printed = capsys.readouterr().out.splitlines()
    assert set(re.findall(r"print\(.*\)  # (.*)", code)) <= set(printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in target.read_text().lower().replace(
                "-", " "
            ).replace(",", "")


def test_every_method_of_the_client_is_in_the_docs():
    text = "".join(page.read_text() for page in PAGES)
    names = {*vars(memgrpc.Scope), *vars(memgrpc.Client)} - {"close"}
    assert not [n for n in names if n[0] != "_" and not re.search(rf"[`.]{n}[`(]", text)]


def test_every_command_and_mcp_tool_is_in_the_docs():
    assert all(f"`{name}" in (ROOT / "docs/cli.md").read_text() for name in cli.list_commands(None))
    assert all(
        f"`{name}`" in (ROOT / "docs/mcp.md").read_text()
        for names in SETS.values()
        for name in names
    )


def test_the_table_of_settings_is_current():
    def shown(name, value):
        if name == "data":
            return "the user's data folder"
        if name == "profile":
            return "[See profiles](profiles.md#slots-and-modes)"
        if name == "retention_days":
            return "for ever"
        if name.endswith("_headers"):
            return ""
        if name == "collections":
            return "[AI Engram's](workspaces.md#collections)"
        return f"{value:,}" if type(value) in (int, float) else f"`{value}`" if value else ""

    rows = [f"| `{n}` | {shown(n, f.default)} | {f.metadata['help']} |" for n, f in FIELDS.items()]
    table = "\n".join(["| Setting | Default | Meaning |", "|---|---|---|", *rows])
    page = ROOT / "docs/server.md"
    pattern = r"(?s)(?<=<!-- settings -->\n).*(?=<!-- /settings -->)"
    current = re.sub(pattern, lambda _: f"{table}\n", page.read_text())
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(current)
    assert page.read_text() == current
