import shutil
import subprocess

import pytest

from memgrpc.projects import project_of


def git(folder, *words):
    settings = ["user.name=test", "user.email=test@example.com", "protocol.file.allow=always"]
    flags = [word for setting in settings for word in ("-c", setting)]
    subprocess.run(["git", *flags, *map(str, words)], cwd=folder, check=True, capture_output=True)


def repository(folder):
    (folder / "src").mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    return folder


def test_subfolders_links_and_worktrees_share_a_project(tmp_path):
    shop = repository(tmp_path / "shop")
    git(shop, "worktree", "add", tmp_path / "fix")
    git(shop, "worktree", "add", tmp_path / "pruned")
    shutil.rmtree(shop / ".git/worktrees/pruned")
    (tmp_path / "link").symlink_to(shop / "src")
    for name in ("shop/src", "shop/gone/away", "link", "fix", "pruned"):
        project = project_of(tmp_path / name)
        assert (project.root, project.model_id) == (str(shop), project_of(shop).model_id), name
    assert project_of(tmp_path / "fix/src").checkout == str(tmp_path / "fix")


def test_namesakes_differ_and_a_deleted_repository_keeps_its_id(tmp_path):
    one, other = repository(tmp_path / "a/shop"), repository(tmp_path / "b/shop")
    before = project_of(one / "src").model_id
    assert before != project_of(other).model_id
    shutil.rmtree(one)
    assert project_of(one).model_id == before


def test_a_submodule_is_one_project_of_its_own(tmp_path):
    shop, fix = repository(tmp_path / "shop"), tmp_path / "fix"
    git(shop, "submodule", "add", repository(tmp_path / "library"), "vendor/library")
    git(shop, "commit", "-m", "Add the library")
    git(shop, "worktree", "add", fix)
    git(fix, "submodule", "update", "--init")
    git(shop / "vendor/library", "worktree", "add", tmp_path / "patch")
    for folder in (shop / "vendor/library", fix / "vendor/library", tmp_path / "patch"):
        assert project_of(folder).root == str(shop / "vendor/library")


def test_the_worktrees_of_a_bare_repository_share_a_project(tmp_path):
    git(tmp_path, "clone", "--bare", repository(tmp_path / "origin"), "shop.git")
    for name in ("one", "two"):
        git(tmp_path / "shop.git", "worktree", "add", tmp_path / name)
        assert project_of(tmp_path / name).root == str(tmp_path / "shop.git")
    assert project_of(tmp_path / "one").name == "shop"


@pytest.mark.parametrize(
    ("folder", "model_id"),
    [
        ("/nowhere/shop/", "project-shop-1f6162a8"),
        ("/nowhere/my café", "project-my-café-e2edff16"),
        ("C:\\code\\shop", "project-shop-6eed9e2c"),
    ],
)
def test_ids_never_change(folder, model_id):
    assert project_of(folder).model_id == model_id


def test_an_id_fits_a_scope():
    assert len(project_of("/nowhere/" + "𠮷" * 60).model_id.encode()) <= 128
