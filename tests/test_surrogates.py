import pytest

from memgrpc.errors import InvalidArgument
from memgrpc.models.llm import _json_in
from memgrpc.surrogates import well_formed


@pytest.mark.parametrize(
    ("given", "mended"),
    [
        ("cut \ud83d", "cut \ufffd"),
        ("\ude00 cut", "\ufffd cut"),
        ("a\ud83db\ud83d\ud83dc", "a\ufffdb\ufffd\ufffdc"),
        ("\ud83d\ude00", "😀"),
        ("\ufeffZoë 😀", "\ufeffZoë 😀"),
        (
            {"\ud83d": [1, None, ("\udc80", b"\xff")]},
            {"\ufffd": [1, None, ("\ufffd", b"\xff")]},
        ),
    ],
)
def test_half_a_pair_is_replaced_and_nothing_else(given, mended):
    assert well_formed(given) == mended


def test_the_client_mends_text_of_every_kind(ana):
    cut, mended = "Loves tea \ud83d", "Loves tea \ufffd"
    memory = ana.remember(cut, tags=[cut], metadata={cut: [cut]})
    assert (memory.content, memory.tags, memory.metadata) == (mended, [mended], {mended: [mended]})
    assert ana.search(cut, history=[cut], tags=cut)[0].id == memory.id
    parts = {"role": "user", "content": [{"type": "text", "text": cut}]}
    said = ana.add_messages("chat", [{"role": "user", "content": cut}, parts])
    assert [message.content for message in said] == [mended, mended]
    assert ana.log_tool_call("brew", result=cut).result == mended


def test_a_pushed_file_and_its_name_are_mended(local):
    local.add_workspace(name="halves")
    local.push_files("halves", {"caf\udce9.md": "Tea \ud83d"})
    assert local.read_file("halves", "caf\ufffd.md", exact=True).content == "Tea \ufffd"
    local.remove_workspace("halves")


def test_an_id_is_refused_since_two_could_become_one(local):
    with pytest.raises(InvalidArgument, match="user_id is not valid Unicode"):
        local.scope(user_id="ana\ud83d", model_id="m")


def test_a_reply_of_an_llm_is_mended():
    reply = _json_in('{"facts": ["Tea \\ud83d"]}', {"properties": {"facts": {}}})
    assert reply == {"facts": ["Tea \ufffd"]}
