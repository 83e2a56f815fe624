import uuid

from memgrpc.engine import new_record
from memgrpc.v1.memory_pb2 import Memory


def test_a_new_record_gets_a_random_uuid():
    ids = {new_record(Memory()).id for _ in range(200)}
    assert len(ids) == 200
    assert all(str(uuid.UUID(own, version=4)) == own for own in ids)
