"""Tells a speech system what people in a dialogue are doing, and what they will do next.

This is the whole public surface. Each name is imported when it is first used, so that commands start quickly.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dialog_module.audio.sources import open_files as open_files
    from dialog_module.audio.utterances import utterances as utterances
    from dialog_module.corpus.dialogue import Dialogue, Unit
    from dialog_module.corpus.reading import read_corpus
    from dialog_module.engine.engine import Engine
    from dialog_module.engine.settings import Settings
    from dialog_module.errors import InputError, ProtocolError
    from dialog_module.flow.callbacks import StateChange
    from dialog_module.hints.language_models import LanguageModels
    from dialog_module.hints.sphinx import Sphinx
    from dialog_module.languages import language
    from dialog_module.listener import Listener
    from dialog_module.model.model import Model
    from dialog_module.model.store import find_model, load_model, save_model
    from dialog_module.model.training import Recipe, train_model
    from dialog_module.node.call import Call
    from dialog_module.node.client import Client
    from dialog_module.node.control import ask
    from dialog_module.node.keys import read_client_key
    from dialog_module.playback.dialogues import replay
    from dialog_module.protocol import control, events
    from dialog_module.protocol.messages import Alternative, Argument, Close, Correct, Open, Parse, Speech, Word

_HOMES = {
    "audio.sources": "open_files",  # these two need the extra `whisper`, so `import *` leaves them out
    "audio.utterances": "utterances",
    "corpus.dialogue": "Dialogue Unit",
    "corpus.reading": "read_corpus",
    "engine.engine": "Engine",
    "playback.dialogues": "replay",
    "engine.settings": "Settings",
    "errors": "InputError ProtocolError",
    "flow.callbacks": "StateChange",
    "hints.language_models": "LanguageModels",
    "hints.sphinx": "Sphinx",
    "languages": "language",
    "listener": "Listener",
    "model.model": "Model",
    "model.store": "find_model load_model save_model",
    "model.training": "Recipe train_model",
    "node.call": "Call",
    "node.client": "Client",
    "node.control": "ask",
    "node.keys": "read_client_key",
    "protocol.messages": "Alternative Argument Close Correct Open Parse Speech Word",
}

__all__ = [
    "Alternative", "Argument", "Call", "Client", "Close", "Correct", "Dialogue", "Engine", "InputError",
    "LanguageModels", "Listener", "Model", "Open", "Parse", "ProtocolError", "Recipe", "Settings", "Speech", "Sphinx",
    "StateChange", "Unit", "Word", "ask", "control", "events", "find_model", "language", "load_model",
    "read_client_key", "read_corpus", "replay", "save_model", "train_model",
]  # fmt: skip


def __getattr__(name: str) -> object:
    if name in ("control", "events"):
        return importlib.import_module(f"{__name__}.protocol.{name}")
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
