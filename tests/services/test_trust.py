import pytest

import memgrpc
from memgrpc.errors import FailedPrecondition
from memgrpc.v1.transfer_pb2 import Record
from tests.support import at, contents, exported


@pytest.mark.parametrize("by_setting", [False, True])
def test_no_write_replaces_a_more_trusted_fact(tmp_path, by_setting):
    asked = {} if by_setting else {"protect_trusted": True}
    with memgrpc.open(tmp_path, embedder="none", protect_trusted=by_setting) as client:
        ana = client.scope("ana", "m")
        for text, year in (("Lisbon", 2020), ("Porto", 2024)):
            fact = ana.remember(text, key="city", trust="verified", event_time=at(year, 1, 1))
        before = exported(client)
        for write in (
            lambda: ana.remember("Faro", key="city", **asked),
            lambda: ana.remember("Faro", supersedes=fact.id, trust="untrusted", **asked),
            lambda: ana.remember("Faro", key="city", event_time=at(2022, 1, 1), **asked),
            lambda: ana.remember_many([{"content": "x"}, {"content": "y", "key": "city", **asked}]),
            lambda: ana.update(fact.id, "Faro", **asked),
            lambda: ana.update(fact.id, trust="untrusted", **asked),
            lambda: ana.update(fact.id, expire_time=at(2090, 1, 1), **asked),
        ):
            with pytest.raises(FailedPrecondition, match="which is verified") as refusal:
                write()
            assert refusal.value.reason == "LESS_TRUSTED"
        assert exported(client) == before

        records = [Record(scope=ana.ids, memory={"content": "x", "key": k}) for k in ("city", "b")]
        results = client.import_records(records, **asked).results
        assert [result.outcome for result in results] == ["refused", "added"]
        assert "protect_trusted" in results[0].problem

        ana.remember("Braga", key="city", event_time=at(2010, 1, 1), **asked)
        assert ana.update(fact.id, tags=["home"], **asked).tags == ["home"]
        ana.update(fact.id, "Faro", trust="verified", **asked)
        assert contents(ana.history(key="city")) == ["Braga", "Lisbon", "Porto", "Porto", "Faro"]


def test_trust_protects_nothing_unless_asked(offline):
    ana = offline.scope("ana", "m")
    ana.remember("Porto", key="city", trust="system")
    assert ana.remember("Faro", key="city", trust="untrusted").outcome == "superseded"
