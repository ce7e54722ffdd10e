import asyncio

import pytest

from dialog_module import Call, InputError, events


@pytest.fixture
def heard():
    class Heard(list):
        async def __call__(self, event):
            self.append(event)

    return Heard()


async def test_a_call_gives_the_same_events_with_or_without_a_node(start_node, heard):
    node, results = start_node(), []
    for call in Call("travel", session="a/b"), Call("travel", session="a/b", node=(node.input, node.output)):
        async with call.follow(heard):
            call.hear("customer", "i need a flight to boston")
            call.hear("agent", "which", final=False)
            await call.flush()
            assert call.hint.terms[0].text == "boston" and not call.hint.provisional
            call.hear("agent", "which day")
        results.append(heard.copy())
        heard.clear()
    assert results[0] == results[1]
    assert isinstance(results[0][-1], events.Summary)


async def test_a_model_that_the_node_lacks_is_refused_at_once(start_node, heard):
    node = start_node()
    with pytest.raises(InputError, match="no model 'scheduling' is loaded"):
        async with Call("scheduling", node=(node.input, node.output)).follow(heard):
            pass


async def test_an_error_in_the_handler_is_not_lost(travel):
    async def handler(event):
        if isinstance(event, events.Act):
            raise KeyError("mine")

    call = Call(travel)
    with pytest.raises(KeyError, match="mine"):
        async with call.follow(handler):
            call.hear("customer", "thanks")
            await asyncio.sleep(0.01)
