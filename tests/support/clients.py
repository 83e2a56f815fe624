"""Installs the TypeScript and Go packages into empty projects, as their docs tell a user to."""

import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
DEBIAN_GO = Path("/usr/share/gocode")
# Debian's gRPC is older than the one in go.mod, and needs this too.
OLD_PROTOBUF = {"github.com/golang/protobuf": "v1.5.2"}


def shell(command: str, folder: Path, **variables: str) -> str:
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", command],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def typescript_project(folder: Path) -> Path:
    """Packs a copy of the sources, so that nothing left from an earlier build can get in."""
    built = shutil.ignore_patterns("node_modules", "dist", "gen", "*.tgz")
    for name in ("proto", "clients/typescript"):
        shutil.copytree(ROOT / name, folder / "clone" / name, ignore=built)
    package, project = folder / "clone/clients/typescript", folder / "project"
    project.mkdir()
    shell("npm install --no-audit --no-fund && npm pack", package)
    (project / "package.json").write_text('{"private": true, "type": "module"}')
    shell(f"npm install --no-audit --no-fund {package}/memgrpc-*.tgz", project)
    return project


def go_project(folder: Path) -> tuple[Path, dict[str, str]]:
    """A module that has the package, and the variables that `go` needs in it.

    No module proxy is used, so Debian's sources stand in for the versions that go.mod names. They
    get a module cache of their own, since they would poison a real one.
    """
    project = folder / "project"
    project.mkdir(parents=True)
    _write_proxy(folder / "proxy")
    variables = {
        "GOPROXY": (folder / "proxy").as_uri(),
        "GOMODCACHE": str(folder / "modules"),
        "GOSUMDB": "off",
        "GOFLAGS": "-modcacherw -trimpath",  # with no paths in it, the build cache serves again
    }
    replace = f"go mod edit -replace memgrpc={ROOT}/clients/go"
    shell(f"go mod init example && {replace}", project, **variables)
    return project, variables


def _write_proxy(proxy: Path) -> None:
    required = re.findall(r"^\t(\S+) (v\S+)", (ROOT / "clients/go/go.mod").read_text(), re.M)
    versions = dict(required) | OLD_PROTOBUF
    listing = "go list -e -deps -f '{{if not .Standard}}{{.ImportPath}}{{end}}' ./..."
    used = shell(listing, ROOT / "clients/go", GO111MODULE="off", GOPATH=str(DEBIAN_GO)).split()
    for module, version in versions.items():
        place = proxy / module / "@v"
        place.mkdir(parents=True)
        go_mod = f"module {module}\n\ngo 1.17\n"
        if module == "google.golang.org/grpc":
            others = (f"require {name} {at}\n" for name, at in versions.items() if name != module)
            go_mod += "".join(others)
        (place / f"{version}.mod").write_text(go_mod)
        (place / f"{version}.info").write_text(f'{{"Version": "{version}"}}')
        with zipfile.ZipFile(place / f"{version}.zip", "w") as archive:
            archive.writestr(f"{module}@{version}/go.mod", go_mod)
            for package in (name for name in used if f"{name}/".startswith(f"{module}/")):
                for file in (DEBIAN_GO / "src" / package).iterdir():
                    if file.suffix in (".go", ".s") and not file.name.endswith("_test.go"):
                        inner = file.relative_to(DEBIAN_GO / "src" / module)
                        archive.write(file, f"{module}@{version}/{inner}")
