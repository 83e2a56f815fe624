import subprocess
import sys

import huggingface_hub as hub
import platformdirs

from memgrpc.models.files import _PINNED, ModelFiles, cache_file
from memgrpc.settings import DEFAULT_EMBEDDER


def test_weights_that_lie_beside_a_graph_are_fetched_with_it(tmp_path, monkeypatch):
    wanted = ["model.onnx", "model.onnx_data", "model.onnx_data_1"]

    def download(repository, file, **options):
        (tmp_path / file).touch()
        return tmp_path / file

    monkeypatch.setattr(ModelFiles, "_listing", [*wanted, "model_fp16.onnx_data"])
    monkeypatch.setattr(hub, "get_hf_file_metadata", lambda *_, **__: None)
    monkeypatch.setattr(hub, "hf_hub_download", download)
    ModelFiles("some/model").require("model.onnx")
    assert sorted(path.name for path in tmp_path.iterdir()) == wanted


def test_the_default_model_is_found_in_the_cache_without_the_hubs_downloader():
    ModelFiles(DEFAULT_EMBEDDER).require("tokenizer.json")
    repository, commit = _PINNED[DEFAULT_EMBEDDER]
    cached = hub.try_to_load_from_cache(repository, "tokenizer.json", revision=commit)
    script = f"""import sys
from memgrpc.models.files import ModelFiles
print(ModelFiles("{DEFAULT_EMBEDDER}").require("tokenizer.json"))
print("huggingface_hub.file_download" in sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.splitlines() == [cached, "False"]


def test_the_machines_cache_is_read_and_the_users_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "site_cache_path", lambda _: tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "own"))
    (tmp_path / "built.onnx").touch()
    assert cache_file("built.onnx").parent == tmp_path
    assert cache_file("new.onnx").parent == tmp_path / "own/memgrpc"
