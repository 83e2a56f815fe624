"""What can be checked of deploy/ with no container engine, cluster or running systemd."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from memgrpc.cli import cli
from memgrpc.settings import Settings, load_settings

ROOT = Path(__file__).parents[1]
DOCKERFILE, MANIFEST, UNIT = (
    (ROOT / "deploy" / name).read_text()
    for name in ("Dockerfile", "kubernetes.yaml", "memgrpc.service")
)
POD = yaml.safe_load(MANIFEST)["spec"]["template"]["spec"]
(SIDECAR,) = POD["initContainers"]


def settings_of(text, command):
    """As the server would read the file's variables and a command. It refuses unknown names."""
    name, *flags = command
    assert name == "serve"
    given = cli.get_command(None, name).make_context(name, flags).params
    del given["background"]
    with pytest.MonkeyPatch.context() as patch:
        for variable, value in re.findall(r"(MEMGRPC_\w+)=(\S+)", text):
            patch.setenv(variable, value)
        return load_settings(**given)


def test_the_image_keeps_its_data_on_its_volume_and_probes_its_own_port():
    settings = settings_of(DOCKERFILE, json.loads(re.search(r"(?m)^CMD (.*)", DOCKERFILE)[1]))
    assert settings.data.is_relative_to(re.search(r"VOLUME (.*)", DOCKERFILE)[1])
    assert "'{}', {}".format(*settings.metrics.split(":")) in DOCKERFILE
    assert re.search(r"(?m)^USER (\d+)", DOCKERFILE)[1] == str(POD["securityContext"]["runAsUser"])


def test_what_the_image_is_built_from_exists():
    kept = re.findall(r"(?m)^!(.*)", (ROOT / ".dockerignore").read_text())
    assert "deploy/fetch_models.py" in kept and all((ROOT / path).exists() for path in kept)


def test_the_sidecar_is_where_the_agent_and_the_probes_look():
    settings = settings_of(DOCKERFILE, SIDECAR["args"])
    assert {"name": "MEMGRPC_ADDRESS", "value": settings.listen} in POD["containers"][0]["env"]
    assert settings.data.is_relative_to(SIDECAR["volumeMounts"][0]["mountPath"])
    assert POD["terminationGracePeriodSeconds"] > settings.drain_seconds
    ports = {probe["httpGet"]["port"] for name, probe in SIDECAR.items() if "Probe" in name}
    assert {f"0.0.0.0:{port}" for port in ports} == {settings.metrics}


def test_the_unit_gives_the_server_its_folder_and_time_to_drain():
    settings = settings_of(UNIT, re.search(r"ExecStart=(.*)", UNIT)[1].split()[1:])
    assert settings.data == Path("/var/lib", re.search(r"StateDirectory=(.*)", UNIT)[1])
    assert int(re.search(r"TimeoutStopSec=(.*)", UNIT)[1]) > settings.drain_seconds


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    unit = tmp_path / "memgrpc.service"
    unit.write_text(re.sub(r"(?<=ExecStart=)\S+", sys.executable, UNIT))  # it must exist
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0 and unit.name not in done.stderr


def test_the_commands_in_the_doc_use_real_flags_and_variables():
    text = (ROOT / "docs/deploy.md").read_text().replace("\\\n", " ")
    served = re.findall(r"(?m)memgrpc (serve --.*)$", text)
    assert served
    for command in served:
        assert settings_of(text, command.split()).listen != Settings().listen


def test_the_files_for_several_nodes_use_real_settings_and_agree_on_ports():
    compose = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]
    nodes, *_ = yaml.safe_load_all((ROOT / "deploy/kubernetes-cluster.yaml").read_text())
    (container,) = nodes["spec"]["template"]["spec"]["containers"]
    for command in (compose["node1"]["command"], container["args"]):
        assert settings_of(DOCKERFILE, command).listen == "0.0.0.0:50051"
    variables = set(re.findall(r"\$(\w+)", (ROOT / "deploy/haproxy.cfg").read_text()))
    assert variables == compose["proxy"]["environment"].keys()
