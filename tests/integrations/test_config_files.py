import tomllib

import pytest

from memgrpc.errors import FailedPrecondition
from memgrpc.integrations.config_files import change_config, object_in


def add(content):
    object_in(content, "servers")["ours"] = {"args": ["é"]}
    content.get("hooks", []).append({"command": "ours"})


def remove(content):
    del content["servers"]["ours"]
    content.get("hooks", [None]).pop()


def content_of(file):
    seen = []
    change_config(file, seen.append)
    return seen[0]


@pytest.mark.parametrize(
    "text",
    [
        '{"servers":{"a":{"n":1.50,"s":"\\u00e9\\ud83d"}},"hooks":[1e3]}',
        '{"hooks": ["pasted first"], "servers": {}, "hooks": [2]}',
        '\ufeff{\r\n\t"servers": {},\r\n\t"hooks": []\r\n}\r\n',
        '// mine\n{\n  "servers": {\n    "a": "//,}", // about a\n  },\n'
        '  "hooks": [\n    1 // one\n  ]\n}',
    ],
)
def test_adding_and_removing_gives_the_same_bytes(tmp_path, text):
    real, link = tmp_path / "real.json", tmp_path / "link.json"
    real.write_bytes(text.encode())
    real.chmod(0o640)
    link.symlink_to(real)
    expected = content_of(link)
    add(expected)
    assert change_config(link, add, write=False).after != text == real.read_bytes().decode()
    assert change_config(link, add).backup.read_bytes() == text.encode()
    assert content_of(link) == expected
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    change_config(link, remove)
    assert real.read_bytes() == text.encode()


def test_a_new_file_is_private_and_a_second_run_changes_nothing(tmp_path):
    file = tmp_path / "new/config.json"
    assert change_config(file, add).backup is None and change_config(file, add).backup is None
    assert list(file.parent.iterdir()) == [file] and file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        ('{"a": "Иван"}'.encode("cp1251"), "must be UTF-8"),
        ("{}".encode("utf-16"), "must be UTF-8"),
        (b'{\n"a": }', "line 2"),
        (b"[]", "not a JSON object"),
        (b'{"servers": []}', '"servers" is not an object'),
    ],
)
def test_a_file_that_cannot_be_read_is_left_alone(tmp_path, data, problem):
    file = tmp_path / "config.json"
    file.write_bytes(data)
    with pytest.raises(FailedPrecondition, match=problem):
        change_config(file, add)
    assert file.read_bytes() == data and list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize(
    "text",
    [
        "model = 'a' # mine\n\n[servers.other]\nn = 0x10\n",
        "[servers.a]\r\nn = 1\r\n\r\n# About the screen\r\n[screen]\r\nn = 1",
        "[servers.a]\nn = 1\n[screen]\nn = 1\n[servers.b]\nn = 2\n\n\n",
        "servers.a.n = 1\nmodel = 'a'\n",
        "servers = {a = {n = 1}}\n",
        "[servers]\na = {n = 1}\n",
    ],
)
def test_toml_of_any_layout_gets_the_entry_and_loses_nothing(tmp_path, text):
    def rename(content):
        content["servers"]["ours"]["args"] = ["new"]

    (file := tmp_path / "config.toml").write_bytes(text.encode())
    expected = tomllib.loads(text)
    for change in (add, rename):
        change(expected)
        after = change_config(file, change).after
        assert tomllib.loads(after) == expected and after.count("\r") in (0, after.count("\n"))
    assert change_config(file, remove).after == text


def test_what_follows_a_toml_entry_outlives_it(tmp_path):
    before, after = "[servers.a]\nn = 1\n", "\n# About the screen\n[screen]\nn = 1\n"
    ours = "\n[servers.ours]\nargs = [\n  'é',\n]\n\n[servers.\"ours\".env]\nA = 'b'\n"
    (file := tmp_path / "config.toml").write_text(before + ours + after)
    assert change_config(file, remove).after == before + after
