"""Plays scripts through the mending step and the memory, with the acts and the tagger's spans given."""

import re
import tomllib
from datetime import date
from pathlib import Path

import pytest

from dialog_module.memory.moves import parse_moves
from dialog_module.memory.tracker import Tracker
from dialog_module.protocol.messages import Argument
from dialog_module.units.labels import Labels
from dialog_module.units.unit import Observation, UnitRecord
from dialog_module.units.words import words


class Player:
    """Today is Wednesday, 13 January 2027."""

    today = date(2027, 1, 13)

    def __init__(self, model):
        text = (Path(__file__).parents[2] / "models" / model / "memory.toml").read_text()
        self.acts = tuple(sorted({act for acts in tomllib.loads(text)["acts"].values() for act in acts}))
        labels = Labels(self.acts, tuple((act, "") for act in self.acts), ())
        self.tracker = Tracker(parse_moves(text, model, labels), labels)

    def mend(self, act, marked, following=""):
        """The tagger's spans are in brackets, as in `to [destination boston]`."""
        text, tagged = "", []
        for plain, name, value in re.findall(r"([^\[]*)(?:\[(\w+) ([^\]]*)\])?", marked):
            text += plain + value
            tagged += [Argument(name, value, (len(text) - len(value), len(text)))] if name else []
        return self.tracker.mender.mend(Observation(text, words(text), following=following), act, tuple(tagged))

    def play(self, script):
        """Each unit is `speaker act words`, with any topic after the act and a colon. A slash ends it."""
        memory, records = self.tracker.start, []
        for unit in script.split(" / "):
            speaker, label, marked = f"{unit} ".split(" ", 2)
            act, _, topic = label.partition(":")
            arguments, cues = self.mend(act, marked)
            memory, arguments, _ = self.tracker.update(memory, speaker, act, topic, arguments, self.today, cues)
            records.append(UnitRecord(speaker, act, topic, arguments, "", "ok", False, cues))
        return memory, records

    def agreed(self, script):
        return self.tracker.agreed(self.play(script)[0])


@pytest.fixture(scope="session")
def travel():
    return Player("travel")


@pytest.fixture(scope="session")
def scheduling():
    return Player("scheduling")
