import pytest

from memgrpc.errors import DeadlineExceeded
from memgrpc.locks import ReadWriteLock
from memgrpc.pacing import working_for


def test_a_waiters_checkpoint_does_not_keep_others_from_the_lock():
    lock, answers = ReadWriteLock(), []

    def check():
        is_free = lock._changed.acquire(blocking=False)
        answers.append(is_free)
        if is_free:
            lock._changed.release()
        raise DeadlineExceeded("the caller has gone")

    with lock.reading(), working_for(check), pytest.raises(DeadlineExceeded), lock.writing():
        pass
    assert answers == [True] and lock.acquire_read(wait=False)
