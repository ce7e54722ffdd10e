import random

import pytest

from dialog_module.corpus.dialogue import Dialogue, Unit
from dialog_module.hints.hinter import Hinter
from dialog_module.hints.language_models import LanguageModels
from dialog_module.hints.training import train_hints
from dialog_module.prediction.training import train_predictor
from dialog_module.protocol.messages import Argument
from dialog_module.units.labels import Labels


def booking(chance):
    thing, verb = chance.choice([("hotel", "stay"), ("flight", "fly")])
    city = chance.choice(["London", "Paris", "Boston"])
    value = (Argument("city", city),)
    return [
        Unit("a", f"I'd like a {thing}", "open", thing),
        Unit("b", f"Where will you {verb}?", "ask", thing),
        Unit("a", f"I will {verb} for {chance.randint(2, 4)} days, {city}", "tell", thing, value),
        Unit("b", f"So that is {city}?", "confirm", thing, value),
        chance.choice([Unit("a", "Yes, please", "accept"), Unit("a", "No, thank you", "reject")]),
    ]


@pytest.fixture(scope="session")
def bookings():
    chance = random.Random(0)
    return [Dialogue(str(number), booking(chance)) for number in range(120)]


@pytest.fixture(scope="session")
def labels(bookings):
    return Labels.of(bookings)


@pytest.fixture(scope="session")
def weights(bookings, labels):
    return train_hints(bookings[:100], bookings[100:], labels, train_predictor(bookings[:100], [], labels))


@pytest.fixture(scope="session")
def hinter(weights, labels):
    return Hinter(weights, labels)


@pytest.fixture(scope="session")
def models(weights, labels):
    return LanguageModels(weights.counts, labels)
