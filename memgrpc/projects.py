"""Which project a folder belongs to, and the scope that holds that project's memory.

A coding agent's hook runs this on every prompt, so it reads git's files itself and imports little.
"""
# ruff: noqa: PTH110, PTH111, PTH118, PTH119, PTH120, PTH123

import os
from zlib import crc32

_NAME_BYTES = 60  # an id may have 128


class Project:
    """A git repository, or a folder that is in none.

    `root` is the main checkout, and is the same from every subfolder and worktree. `checkout` is
    the top of the working tree that was asked about. `model_id` names the project's scope.
    """

    def __init__(self, root: str, checkout: str) -> None:
        self.root, self.checkout = root, checkout
        self.name = root.replace("\\", "/").rpartition("/")[2].removesuffix(".git") or "root"
        readable = "".join(c if c.isalnum() or c in "._" else "-" for c in self.name)
        readable = readable.encode()[:_NAME_BYTES].decode(errors="ignore")
        place = crc32(root.encode(errors="surrogatepass"))
        self.model_id = f"project-{readable}-{place:08x}"


def project_of(folder: str | os.PathLike[str]) -> Project:
    """The folder need not exist: a repository that was deleted keeps the id that it had."""
    path = os.fspath(folder)
    if path[1:3] in (":\\", ":/"):  # from a Windows transcript, and not below the working directory
        path = path.rstrip("\\/")
        return Project(path, path)
    path = os.path.realpath(os.path.expanduser(path))
    checkout = _checkout_around(path)
    return Project(_main_checkout(checkout), checkout) if checkout else Project(path, path)


def _checkout_around(path: str) -> str:
    while not (os.path.exists(f"{path}/.git/HEAD") or _pointer(path, ".git", "gitdir:")):
        if path == "/":
            return ""
        path = os.path.dirname(path)
    return path


def _main_checkout(checkout: str) -> str:
    """For a bare repository, which has none, it is the repository's own folder."""
    git = _pointer(checkout, ".git", "gitdir:")
    if not git:
        return checkout
    if shared := _pointer(git, "commondir"):
        git = shared
    elif os.path.basename(os.path.dirname(git)) == "worktrees":  # git has since pruned it
        git = os.path.dirname(os.path.dirname(git))
    if os.path.basename(git) in (".git", ".bare"):
        return os.path.dirname(git)
    submodule = _pointer(git, "config", "worktree =")
    if not submodule:
        return git
    # Each worktree of the outer repository has a copy of the submodule, and all are one project.
    outer = _checkout_around(os.path.dirname(submodule))
    if not outer or outer == checkout:
        return submodule
    return os.path.join(_main_checkout(outer), os.path.relpath(submodule, outer))


def _pointer(folder: str, file: str, label: str = "") -> str:
    """The path that follows the label in one of git's files, or "" if there is none."""
    try:
        with open(os.path.join(folder, file), "rb") as opened:
            lines = os.fsdecode(opened.read(1 << 16)).split("\n")
    except OSError:
        return ""
    for line in map(str.strip, lines):
        if line and line.startswith(label):
            return os.path.realpath(os.path.join(folder, line.removeprefix(label).strip()))
    return ""
