import json

import pytest

from tests.importers.chat_files import lines, zipped
from tests.importers.reading import Read
from tests.support import at, contents

HEX = "0f" * 16


def test_the_mcp_servers_graph_as_lines_or_whole(tmp_path):
    mira = {"name": "Mira", "entityType": "person", "observations": ["Throws pots", "Left-handed"]}
    studio = {"name": "Kiln House", "entityType": "studio", "observations": []}
    link = {"from": "Mira", "to": "Kiln House", "relationType": "teaches_at"}
    typed = [{"type": "entity"} | mira, {"type": "entity"} | studio, {"type": "relation"} | link]
    found = Read(tmp_path / "memory.json", lines(*typed))
    assert [(v.content, v.category, v.tags) for v in found.values] == [
        ("Mira: Throws pots", "person", ["Mira"]),
        ("Mira: Left-handed", "person", ["Mira"]),
        ("Mira teaches at Kiln House", "relation", ["Mira", "Kiln House"]),
    ]
    graph = json.dumps({"entities": [mira, studio], "relations": [link]})
    assert Read(tmp_path / "graph", graph).records == found.records


@pytest.mark.parametrize("day", ["2025-01-31", "31 Jan 2025", "2025-02-01T00:00:00Z"])
def test_mem0s_categories_are_tags_and_a_memory_lasts_through_its_last_day(tmp_path, day):
    rows = [
        {"id": "a", "memory": "Throws pots", "user_id": "mira", "categories": ["craft", "work"]},
        {"id": "b", "memory": "Has a cold", "categories": None, "expiration_date": day},
    ]
    found = Read(tmp_path / "a", json.dumps({"results": rows}))
    pots, cold = found.values
    assert (pots.tags, pots.expire_time, pots.metadata) == (["craft", "work"], None, {})
    assert (cold.expire_time, cold.metadata) == (at(2025, 2, 1), {})
    assert (found.source.format, found.records[0].scope.user_id) == ("mem0", "mira")


def test_only_openmemorys_active_memories_are_imported(tmp_path):
    states = ("deleted", "active", "paused", "archived")
    rows = [{"id": state, "content": f"Is {state}", "state": state} for state in states]
    plain = lines(*(row | {"app": "cursor", "categories": ["craft"]} for row in rows))
    tables = {
        "user": {"id": "uuid-1", "user_id": "mira"},
        "apps": [{"id": "a1", "name": "cursor"}],
        "categories": [{"id": "c1", "name": "craft"}],
        "memories": [
            r | {"user_id": "uuid-1", "app_id": "a1", "category_ids": ["c1"]} for r in rows
        ],
        "export_meta": {"version": "1"},
    }
    packed = zipped({"memories.json": tables, "memories.jsonl.gz": b"\x1f\x8b"})
    for content, user in [(plain, ""), (packed, "mira"), (json.dumps(tables), "uuid-1")]:
        found = Read(tmp_path / "a", content)
        (memory,) = found.values
        assert (memory.id, memory.tags, memory.metadata["app"]) == ("active", ["craft"], "cursor")
        assert found.records[0].scope.user_id == user and "was deleted was left out" in found.notes


def test_notions_columns(tmp_path):
    table = (
        "\ufeffName,Created time,Tags,Due,Status\n"
        'Order clay,"March 4, 2025 2:05 PM (GMT+1)","shop, clay","March 9, 2025 → May 1, 2025",\n'
        'Fix the wheel,"July 1, 2025 9:00 AM (PDT)",,,Open\n'
        ',"July 2, 2025 9:00 AM (UTC)",,,\n'
    )
    found = Read(tmp_path / "tasks.csv", table)
    clay, wheel = found.values
    assert (clay.content, clay.tags, clay.due_time) == (
        "Order clay",
        ["shop", "clay"],
        at(2025, 3, 9),
    )
    assert (clay.event_time, wheel.event_time) == (at(2025, 3, 4, 13, 5), at(2025, 7, 1, 16))
    assert wheel.metadata == {"status": "Open"} and not found.problems
    assert Read(tmp_path / "tasks.csv", table.replace("Open", "Done")).values[1].id == wheel.id


def test_a_plain_table_with_a_title_is_not_notions(tmp_path):
    found = Read(tmp_path / "a.csv", "title,content,tags\nClay,Order more,shop\nWheel,,")
    assert (found.source.format, len(found.problems)) == ("csv", 1)


def test_notions_zip_of_zips_gives_each_row_once_and_says_what_to_do_with_pages(tmp_path):
    page = {f"Home/Tenmoku {HEX}.md": "# Tenmoku"}
    tables = {
        f"Home/Glazes {HEX}.csv": "Glaze\nTenmoku",
        f"Home/Glazes {HEX}_all.csv": "Glaze,Notes,ID\nTenmoku,Runs when thick,1\nCeladon,,2",
    }
    found = Read(tmp_path / "a.zip", zipped({"Export-Part-1.zip": zipped(page | tables)}))
    assert contents(found.values) == ["Tenmoku\nRuns when thick", "Celadon"]
    assert found.values[1].metadata == {"database": "Glazes", "id": "2"}
    assert "memgrpc index FOLDER" in found.notes and "left out" not in found.notes
    with pytest.raises(ValueError, match=r"pages \(1\) are notes.*memgrpc index FOLDER"):
        Read(tmp_path / "a.zip", zipped(page))
