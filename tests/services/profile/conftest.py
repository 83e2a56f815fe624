import uuid

import pytest


@pytest.fixture
def user(local, request):
    return local.scope(str(uuid.uuid4()), "m", namespace=request.node.originalname)
