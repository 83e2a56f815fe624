import json

from tests.support import run


def test_skipped_files_and_backlinks_are_printed(data, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMGRPC_EMBEDDER", "none")
    notes = tmp_path / "notes"
    notes.mkdir()
    for name, text in {"Sea.md": "", "log.md": "Day 1\nSwam in the [[sea]]", "a.rst": ""}.items():
        (notes / name).write_text(text)
    assert run("index", notes, "--data", data).stdout.splitlines() == [
        "Files: 2 added, 0 changed, 0 removed, 0 unchanged.",
        "Skipped 1 (not named like notes, and not listed in a .memgrpcinclude): a.rst",
    ]
    listed = run("files", notes, "--backlinks", "sea", "--data", data)
    assert listed.stdout == "log.md:2  Swam in the [[sea]]\n" and "Sea.md: 1" in listed.stderr


def test_an_argument_that_is_not_unicode_is_mended(data, monkeypatch):
    monkeypatch.setenv("MEMGRPC_EMBEDDER", "none")
    stored = json.loads(run("remember", "Tea \udcff", "--json", "--data", data).stdout)
    assert stored["content"] == "Tea \ufffd"
