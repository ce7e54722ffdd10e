import pytest

from dialog_module import Argument, Dialogue, InputError, Listener, Recipe, Unit, train_model

PETS = ["dog", "cat", "parrot", "rabbit", "hamster", "ferret", "tortoise", "puppy"]


def call(pet):
    text = f"i am bringing my {pet}"
    declared = Unit("a", text, "declare-pet", arguments=(Argument("pet", pet, (17, len(text))),))
    return Dialogue(pet, [Unit("b", "hello", "greeting", arguments=()), declared])


@pytest.fixture(scope="module")
def adapted(scheduling):
    return train_model([call(pet) for pet in PETS], recipe=Recipe(base=scheduling))


def test_it_learns_a_new_act_and_argument(adapted):
    [unit] = Listener(adapted).hear("a", "i am bringing my goldfish")
    assert (unit.act, unit.flow.verdict) == ("declare-pet", "deviation")
    assert [(argument.name, argument.value) for argument in unit.arguments] == [("pet", "goldfish")]


def test_it_keeps_the_acts_arguments_and_memory_that_the_new_dialogues_lack(adapted):
    listener = Listener(adapted)
    said = [("a", "how about ten am"), ("b", "that is too early"), ("a", "passt es um elf uhr"), ("b", "ja das passt")]
    assert [listener.hear(*turn)[0].act for turn in said] == ["suggestion", "reject", "suggestion", "accept"]
    assert listener.close().agreed == {"time": "11:00"}


def test_an_ngram_model_is_pointed_to_its_own_flag():
    base = train_model([call("dog")], recipe=Recipe(method="ngram"))
    with pytest.raises(InputError, match="--adapt"):
        train_model([call("cat")], recipe=Recipe(base=base))
