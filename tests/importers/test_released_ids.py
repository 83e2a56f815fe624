"""The ids that the first release gave. If one changed, its file would be imported twice."""

import pytest

from memgrpc.importers.reading import value_of
from tests.importers.reading import Read

FILES = {
    "a.csv": 'Text,Tags,Date,Room\nKeeps bees,"a, b",15/03/2024,shed\nKeeps bees,,01/04/2024,',
    "notion.csv": "Name,Notes,Tags\nClay,Order more,shop",
    "mem0.json": '[{"memory": "Tea", "categories": ["food"], "expiration_date": "2999-01-01"}]',
    "openmemory.jsonl": '{"content": "Tea", "state": "active", "categories": ["food"]}',
    "openai.json": '[{"role": "user", "content": "Hi", "sender": "web"}, {"role": "assistant", '
    '"tool_calls": [{"id": "1", "function": {"name": "f", "arguments": "{}"}}]}]',
    "sharegpt.jsonl": '{"conversations": [{"from": "human", "value": "Hi"}]}\n' * 2,
    "anthropic.json": '{"title": "T", "messages": [{"role": "assistant", "content": [{"type": '
    '"text", "text": "Wait"}, {"type": "tool_use", "id": "1", "name": "f", "input": {}}]}]}',
}
# Each record's, and its conversation's.
IDS = {
    "a.csv": ["02c3101a-35c9-5814-a5e5-68bb58ff843d", "ae52c737-9545-5b6b-96ef-9e670f7ddbc3"],
    "notion.csv": ["b6bc3f5f-e5ed-547a-8c3b-f2689dd6463b"],
    "mem0.json": ["4e557da1-ab4a-5985-8ec8-7312700c1f91"],
    "openmemory.jsonl": ["3d96c0ff-c80f-5f8f-b0d0-b5baade40f5e"],
    "openai.json": [
        "f453e19b-b39c-5598-a531-83fed79c01cb",
        "cb97d546-8571-5106-9e99-903c4bdf80e8",
        "1314b2a7-074f-5761-89f9-1f702dfbc5c8",
    ],
    "sharegpt.jsonl": [
        "153d8b08-098f-5a88-bbac-40c46ea56786",
        "8a00b251-cab9-5ec1-8436-6a7cce1dd595",
        "edbd66c8-2db3-58e3-9bc1-06c7387a87b4",
        "4b17e1d5-81a2-524d-a2a7-ab47ce44ee6e",
    ],
    "anthropic.json": [
        "fe73402f-dac0-5c9a-b545-b06342f9b1fa",
        "8f9155af-9fa0-56b7-96f8-58df9909c588",
    ],
}


@pytest.mark.parametrize("name", FILES)
def test_ids_are_those_of_the_first_release(tmp_path, name):
    values = [value_of(record) for record in Read(tmp_path / name, FILES[name]).records]
    ids = [each for value in values for each in (value.id, getattr(value, "conversation_id", ""))]
    found = list(dict.fromkeys(filter(None, ids)))
    if name == "anthropic.json":
        found.pop()  # the call, which that release did not keep
    assert found == IDS[name]
