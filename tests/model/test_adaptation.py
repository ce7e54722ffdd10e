import pytest

from dialog_module import Argument, Dialogue, InputError, Listener, Recipe, Unit, load_model, train_model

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


EXAMPLES = {
    "refill": ["i need a refill", "refill my pills", "my tablets ran out", "more of my medicine", "renew my pills"],
    "complain": ["this is unacceptable", "i am very unhappy", "your service is awful", "what a disgrace"],
}


def phrases(examples):
    return [Unit("", text, act) for act, texts in examples.items() for text in texts]


def test_examples_are_learned_for_any_speaker_in_any_place_and_outlast_another_adaptation():
    first = train_model([Dialogue("list", phrases(EXAMPLES))], recipe=Recipe(base=load_model("travel")))
    later = {"report-fault": ["my laptop is broken", "the printer jams", "the screen stays black"]}
    for model in first, train_model([Dialogue("list", phrases(later))], recipe=Recipe(base=first)):
        listener = Listener(model)
        said = ["i need a flight to boston", "refill my tablets", "this service is a disgrace", "thank you"]
        acts = [listener.hear("customer", text)[0].act for text in said]
        assert acts == ["inform-intent", "refill", "complain", "thank-you"]


def test_the_order_of_a_list_of_examples_is_no_flow():
    listener = Listener(train_model([Dialogue("list", phrases(EXAMPLES))]))
    said = ["what a disgrace", "refill my pills", "i am very unhappy", "i need a refill"]
    assert {listener.hear("a", text)[0].flow.verdict for text in said} == {"ok"}
