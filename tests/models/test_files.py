import huggingface_hub as hub
import platformdirs

from memgrpc.models.files import ModelFiles, cache_file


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


def test_the_machines_cache_is_read_and_the_users_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "site_cache_path", lambda _: tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "own"))
    (tmp_path / "built.onnx").touch()
    assert cache_file("built.onnx").parent == tmp_path
    assert cache_file("new.onnx").parent == tmp_path / "own/memgrpc"
