import pytest

from memgrpc.errors import InvalidArgument
from memgrpc.settings import load_settings


def test_flags_beat_variables_which_beat_the_file(tmp_path, monkeypatch):
    config = tmp_path / "memgrpc.toml"
    config.write_text('workers = 1\nmax_tags = 1\nmax_batch = 1\ndata = "here"\n')
    monkeypatch.setenv("MEMGRPC_MAX_TAGS", "2")
    monkeypatch.setenv("MEMGRPC_MAX_BATCH", "2")
    monkeypatch.setenv("MEMGRPC_SERVICE_HOST", "set by Kubernetes")
    settings = load_settings(config, max_batch="3", max_tags=None)
    assert (settings.workers, settings.max_tags, settings.max_batch) == (1, 2, 3)
    assert settings.data == tmp_path / "here"


@pytest.mark.parametrize(("encoding", "line"), [("cp1250", 2), ("utf-16", 1), ("utf-16-be", 1)])
def test_toml_must_be_utf8(tmp_path, encoding, line):
    config = tmp_path / "memgrpc.toml"
    config.write_bytes('workers = 2\ndefault_user_id = "Łucja"\n'.encode(encoding))
    with pytest.raises(InvalidArgument, match=f"TOML: it must be UTF-8, and line {line} is not"):
        load_settings(config)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_file_as_people_save_it(tmp_path, encoding):
    config = tmp_path / "memgrpc.toml"
    config.write_bytes('default_user_id = "Zoë"\r\nworkers = 2\r\n'.encode(encoding))
    assert load_settings(config).default_user_id == "Zoë"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("wrokers = 2", "wrokers in .* is not a setting; try workers"),
        ("workers = 1.5", "whole number"),
        ("workers = true", "whole number"),
        ("bm25_b = 2", "from 0 to 1"),
        ("listen = 5", "must be text"),
        ("listen = ", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, line, message):
    (tmp_path / "c.toml").write_text(line)
    with pytest.raises(InvalidArgument, match=message):
        load_settings(tmp_path / "c.toml")


def test_an_unknown_variable_is_an_error(monkeypatch):
    monkeypatch.setenv("MEMGRPC_LISTN", "x")
    with pytest.raises(InvalidArgument, match="MEMGRPC_LISTN is not a setting"):
        load_settings()
