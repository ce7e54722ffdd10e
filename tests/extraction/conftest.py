"""A small model-written corpus, and both methods trained on it. "Yes" means one thing or another by what was asked."""

from random import Random

import pytest

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.extraction.network.training import NetworkTraining
from dialog_module.units.labels import Labels
from dialog_module.units.wording import Wording

CITIES = "Paris", "Rome", "Oslo", "Lima", "Cairo"
WISHES = "I'd like a {} in {}", "please find me a {} in {}", "I'm looking for a {} near {}"
QUESTIONS = {"accept": ("offer", "Shall I book it for 4:30?"), "affirm": ("verify", "Is that the right city?")}


def bookings(count, seed):
    random, dialogues = Random(seed), []
    for number in range(count):
        units = []
        for _ in range(2):
            thing, answer = random.choice(("hotel", "flight")), random.choice(list(QUESTIONS))
            question, text = QUESTIONS[answer]
            units += [
                Unit("customer", random.choice(WISHES).format(thing, random.choice(CITIES)), "request", thing),
                Unit("agent", text, question),
                Unit("customer", "Yes.", answer),
                Unit("agent", "Anything else?", "prompt"),
            ]
        dialogues.append(Dialogue(str(number), [*units, Unit("customer", "No thanks, goodbye.", "bye")]))
    return dialogues


@pytest.fixture(scope="session")
def booking_corpus():
    train = bookings(40, seed=0)
    return train, bookings(15, seed=1), Labels.of(train)


@pytest.fixture(scope="session")
def vocabulary(booking_corpus):
    return Wording(booking_corpus[0]).features.vocabulary


@pytest.fixture(scope="session")
def network_weights(booking_corpus):
    train, dev, labels = booking_corpus
    return NetworkTraining(train, labels, Wording(train)).train(dev)
