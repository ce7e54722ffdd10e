import pytest

from dialog_module import Call


@pytest.fixture(params=["in process", "on a node"])
def call(request, travel, start_node):
    if request.param == "in process":
        return Call(travel)
    node = start_node()
    return Call(node=(node.input, node.output))
