import os
import shutil
import subprocess

import pytest

import memgrpc
from memgrpc.errors import FailedPrecondition, InvalidArgument, NotFound, PermissionDenied
from memgrpc.run_folder import private_socket
from tests.support import app_of, eventually
from tests.support.server import Server


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes").mkdir()
    return tmp_path / "notes"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def indexed(client, folder, **options):
    name = client.add_workspace(folder, **options).name
    return name, client.sync_workspace(name)


def found(client, name, query, **options):
    return [hit.path for hit in client.search_files(name, query, 100, mode="keyword", **options)]


def paths(client, name, *collection):
    return [file.path for file in client.files(name, *collection)]


def test_all_three_modes_and_what_a_hit_has(local, notes):
    write(
        notes,
        {"pets.md": "# Pets\nIntro\n\n## Cat\nThe kitten naps.\n\n## Dog\nNo kitten; a walk."},
    )
    write(notes, {"tax.md": "The tax form is due."})
    name, _ = indexed(local, notes)
    (hit,) = local.search_files(name, "kitten naps", mode="keyword")
    assert (hit.path, hit.title, hit.headings) == ("pets.md", "Pets", ["Pets", "Cat"])
    assert (hit.start_line, hit.end_line, hit.snippet) == (4, 5, "## Cat The **kitten** **naps**.")
    assert found(local, name, "kitten", every_passage=True) == ["pets.md"] * 2
    eventually(lambda: not local.workspace_stats(name).workspace.pending_count)
    for mode in ("semantic", "hybrid"):
        hits = local.search_files(name, "a sleeping feline", mode=mode)
        assert [(hit.path, hit.start_line) for hit in hits] == [("pets.md", 4), ("tax.md", 1)]

    ana = local.scope(name, "m")
    ana.remember("Our kitten is called Miso", category="context")
    assert {hit.kind for hit in ana.recall("kitten", 2, workspaces=name)} == {"memory", "passage"}
    assert [hit.kind for hit in ana.recall("kitten", workspaces=name, category="context")] == [
        "memory"
    ]
    assert "pets.md:4] ## Cat The kitten naps." in ana.context("kitten", workspaces=name).text


def test_one_long_file_does_not_crowd_out_the_rest(offline, notes):
    write(notes, {"big.md": "# kiln\nkiln\n" * 500, "small.md": "a kiln among many other words"})
    name, _ = indexed(offline, notes)
    assert [hit.path for hit in offline.search_files(name, "kiln")] == ["big.md", "small.md"]


def test_filters_and_collections(offline, notes):
    write(
        notes,
        {
            "Blog Posts/2024/a.md": "---\ntags: [x]\ndate: 2024-05-01\n---\nword",
            "Post Outlines/b.md": "---\ndraft: true\n---\nword",
            "Prompt - c.md": "word",
            "KB - d.md": "word",
            "other/KB - e.md": "word",
        },
    )
    name, _ = indexed(offline, notes)
    for wanted in ({"tags": "x"}, {"until": "2025-01-01"}, {"collection": "posts"}):
        assert found(offline, name, "word", **wanted) == ["Blog Posts/2024/a.md"]
    assert found(offline, name, "word", where={"draft": True}) == paths(offline, name, "outlines")
    stats = offline.workspace_stats(name)
    assert (stats.file_count, stats.word_count) == (5, 5)
    assert stats.collections == {"kb": 1, "outlines": 1, "posts": 1, "prompts": 1}
    with pytest.raises(InvalidArgument, match="choose from all, posts, outlines, prompts, kb"):
        found(offline, name, "word", collection="nothing")


def test_collections_come_from_the_settings(tmp_path, notes):
    write(notes, {"a/x.md": "", "b/y.txt": "", "c.md": ""})
    write(tmp_path, {"c.toml": '[collections]\nmine = ["a/", "*.txt"]'})
    with memgrpc.open(tmp_path / "data", embedder="none", config=tmp_path / "c.toml") as client:
        assert paths(client, indexed(client, notes)[0], "mine") == ["a/x.md", "b/y.txt"]


def test_gitignore_is_honoured_at_every_level(offline, notes):
    write(
        notes,
        {
            ".gitignore": "\ufeffbuild/\r\n*.draft.md\r\n/top.md\r\n\\",
            "sub/.gitignore": "!keep.draft.md",
        },
    )
    names = [
        "build/a.md",
        "a.draft.md",
        "top.md",
        "sub/top.md",
        "sub/keep.draft.md",
        ".git/a.md",
        "a.py",
    ]
    write(notes, dict.fromkeys(names, "x"))
    assert paths(offline, indexed(offline, notes)[0]) == ["sub/keep.draft.md", "sub/top.md"]


def test_files_as_people_save_them(tmp_path, notes):
    text = "---\ntags: [food]\n---\n# Café\n\nCrème brûlée — “good”\n"
    good = {
        "plain.md": text,
        "bom.MD": text.encode("utf-8-sig"),
        "crlf.markdown": text.replace("\n", "\r\n"),
        "cr.md": text.replace("\n", "\r"),
        "utf16.md": text.encode("utf-16"),
        "utf16 no mark.md": text.encode("utf-16-be"),
        "windows.md": text.encode("cp1252"),
        "odd\n*[name] 名.md": text,
    }
    write(notes, good | {"empty.md": "", "broken.md": "---\ntags: [open\n---\nsurvivor"})
    write(
        notes,
        {
            "binary.md": b"\x89PNG\0\0\1",
            "huge.md": "x" * 2000,
            os.fsdecode(b"\xe9t\xe9.txt"): "summer",
        },
    )
    os.mkfifo(notes / "pipe.md")
    (notes / "dangling.md").symlink_to("nowhere")
    with memgrpc.open(tmp_path / "data", embedder="none", max_file_bytes=1000) as client:
        name, result = indexed(client, notes)
        hits = client.search_files(name, "brulee", 100, tags="food")
        assert sorted(hit.path for hit in hits) == sorted(good)
        assert {(h.title, h.start_line, h.content) for h in hits} == {("Café", 4, text[21:-1])}
        assert (found(client, name, "survivor"), found(client, name, "empty")) == (
            ["broken.md"],
            ["empty.md"],
        )
        assert found(client, name, "summer") == ["\\xe9t\\xe9.txt"]
        warned = [warning.partition(":")[0] for warning in result.warnings]
        assert warned == ["binary.md", "broken.md", "dangling.md", "huge.md", "pipe.md"]
        again = client.sync_workspace(name)
        assert (again.changed_count, again.warnings) == (0, result.warnings)


def test_only_changed_passages_are_embedded_again(tmp_path, notes):
    write(notes, {"trips/plan.md": "# Plan\none\n## A\ntwo\n## B\nthree\n"})
    with memgrpc.open(tmp_path / "data", embedding_cache_size=0) as client:
        name, _ = indexed(client, notes)
        eventually(lambda: not client.workspace_stats(name).workspace.pending_count)
        app_of(client).tasks.stopping.set()  # so that what waits can be counted
        write(notes, {"trips/plan.md": "# Plan\none\nand more\n## A\ntwo\n## B\nthree\n"})
        assert client.sync_workspace(name).workspace.pending_count == 1
        (notes / "trips").rename(notes / "travel")
        moved = client.sync_workspace(name)
        assert (moved.added_count, moved.removed_count, moved.workspace.pending_count) == (1, 1, 1)
        assert client.sync_workspace(name, force=True).workspace.pending_count == 3


def test_watching_follows_edits_renames_moves_and_deletes_across_a_restart(tmp_path, notes):
    write(notes, {"trips/plan.md": "old"})
    with memgrpc.open(tmp_path / "data", embedder="none") as client:
        name, _ = indexed(client, notes, watch=True)
    with memgrpc.open(tmp_path / "data", embedder="none", watch_seconds=0.02) as client:
        write(notes, {"trips/draft.tmp": "new"})
        (notes / "trips/draft.tmp").rename(notes / "trips/plan.md")
        eventually(lambda: found(client, name, "new"))
        (notes / "trips").rename(notes / "travel")
        eventually(lambda: found(client, name, "new old") == ["travel/plan.md"])
        shutil.rmtree(notes / "travel")
        eventually(lambda: not paths(client, name))


def test_a_folder_that_is_missing_for_a_while_keeps_its_index(offline, notes, tmp_path):
    write(notes, {"a.md": "kept"})
    name, _ = indexed(offline, notes)
    notes.rename(tmp_path / "away")
    assert "index is kept" in offline.sync_workspace(name).warnings[0]
    notes.mkdir()  # as a mount point is when its disk is gone
    assert "index is kept" in offline.sync_workspace(name).warnings[0]
    assert found(offline, name, "kept") == ["a.md"]
    (tmp_path / "away").rename(notes)
    assert offline.sync_workspace(name).unchanged_count == 1
    offline.remove_workspace(name)
    assert not list(offline.workspaces()) and offline.health().record_counts["passage"] == 0


def test_reading_by_exact_or_fuzzy_name(offline, notes):
    write(
        notes,
        {
            "a/Reading List.md": "# Books\r\nx",
            "b/old/reading list.md": "y",
            "résumé.md": "z",
            "2024-01-05.md": "",
        },
    )
    name, _ = indexed(offline, notes)
    for wanted in (
        "a/Reading List.md",
        f"{notes}/a/Reading List.md",
        "READING",
        "books",
        "readng list",
    ):
        assert offline.read_file(name, wanted).content == "# Books\nx"
    assert offline.read_file(name, "reading list").other_matches == ["b/old/reading list.md"]
    assert offline.read_file(name, "resume").path == "résumé.md"
    for wanted, options in (("nothing", {}), ("resume", {"exact": True}), ("2024-01-06", {})):
        with pytest.raises(NotFound):
            offline.read_file(name, wanted, **options)


def test_neither_dots_nor_links_lead_out(tmp_path, notes):
    write(tmp_path, {"secret/s.md": "secret", "notes-2/s.md": "secret", "notes/sub/a.md": "fine"})
    (notes / "file.md").symlink_to(tmp_path / "secret/s.md")
    (notes / "folder").symlink_to(tmp_path / "secret")
    (notes / "loop").symlink_to(notes)
    with Server(tmp_path / "data", embedder="none", workspace_roots=notes) as server:
        client = server.client
        for outside in ("secret", "notes-2", "notes/../secret", "notes/folder", "missing"):
            with pytest.raises(PermissionDenied, match="workspace_roots"):
                client.add_workspace(tmp_path / outside)
        name, result = indexed(client, notes)
        assert paths(client, name) == ["sub/a.md"] and len(result.warnings) == 2
        for path in ("../secret/s.md", str(tmp_path / "secret/s.md")):
            with pytest.raises(InvalidArgument, match="within the workspace"):
                client.read_file(name, path)

        sub, _ = indexed(client, notes / "sub")
        shutil.rmtree(notes / "sub")
        (notes / "sub").symlink_to(tmp_path / "secret")
        assert client.sync_workspace(sub).warnings and not found(client, sub, "secret")

        with memgrpc.connect(f"unix:{private_socket(tmp_path / 'data')}") as owner:
            owner.add_workspace(tmp_path / "notes-2")
        assert indexed(client, tmp_path / "notes-2")[1].added_count == 1
    with Server(tmp_path / "data", embedder="none") as server, pytest.raises(PermissionDenied):
        server.client.sync_workspace(name)


def test_a_remote_client_pushes_files(server):
    client, options = server.client, {"namespace": "pushed"}
    client.add_workspace(name="docs", **options)
    files = {"a.md": "# One\nkiln", "b/c.txt": "glaze".encode("utf-16")}
    assert client.push_files("docs", files, **options).added_count == 2
    result = client.push_files(
        "docs", {"a.md": files["a.md"]}, delete=["b/c.txt", "no.md"], **options
    )
    assert (result.unchanged_count, result.removed_count) == (1, 1)
    for bad in ({"../x.md": ""}, {"/x.md": ""}, {"x.md": b"\0"}):
        with pytest.raises(InvalidArgument, match=r"files\[1\]"):
            client.push_files("docs", {"fine.md": "kiln", **bad}, **options)
    assert found(client, "docs", "kiln glaze", **options) == ["a.md"]
    with pytest.raises(NotFound):
        client.search_files("docs", "kiln")  # in another namespace


def test_files_cannot_be_pushed_into_a_folder(offline, notes):
    with pytest.raises(FailedPrecondition, match="mirrors a folder"):
        offline.push_files(indexed(offline, notes)[0], {"a.md": "x"})


@pytest.mark.parametrize(
    "rules",
    [
        "*\n!*/\n!*.md",
        "keep/**\n!keep/a.md",
        "keep/\n!keep/a.md",
        "keep\n!keep",
        "/*\n!/keep/",
        "**/in/*",
        "a.md/",
        "a.md\n!keep",
    ],
)
def test_gitignore_gives_what_git_gives(offline, notes, rules):
    write(
        notes,
        dict.fromkeys(["top.md", "keep/a.md", "keep/b.md", "keep/in/a.md"], "x")
        | {".gitignore": rules},
    )
    subprocess.run(["git", "init", "-q", notes], check=True)
    listed = subprocess.check_output(
        ["git", "ls-files", "-o", "--exclude-standard", "*.md"], cwd=notes, text=True
    )
    assert paths(offline, indexed(offline, notes)[0]) == sorted(listed.split())


def test_other_files_are_included_by_a_glob_and_the_rest_are_counted(local, notes):
    write(notes, dict.fromkeys(["a.md", "g.rst", "talks/1.log", "talks/2.mp3", "old.md"], "text"))
    write(notes, {".gitignore": "old.md", "talks/.env": "secret", "logseq/bak/a.md": "text"})
    write(notes, {"bad.md": bytes(100), "p.png": "", "talks/3.log": "# not a title"})

    def skipped(result):
        assert result.skipped_count == sum(own.count for own in result.skipped)
        return {own.reason: (own.count, own.example_paths) for own in result.skipped}

    name, result = indexed(local, notes)
    others = {"ignored": (1, ["old.md"]), "unreadable": (1, ["bad.md"])}
    assert skipped(result) == {"other_type": (5, ["g.rst", "p.png", "talks/1.log"]), **others}
    write(notes, {".memgrpcinclude": "*.rst\ntalks/\n!*.mp3\nold.md"})
    assert skipped(local.sync_workspace(name)) == {
        "other_type": (2, ["p.png", "talks/2.mp3"]),
        **others,
    }
    assert sorted(found(local, name, "text")) == ["a.md", "g.rst", "talks/1.log"]
    assert local.read_file(name, "talks/3.log").title == "3"
    (notes / ".memgrpcinclude").unlink()
    assert local.sync_workspace(name).removed_count == 3
