"""The files that a recognizer preloads, as names and pieces of text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from dialog_module.hints import renderers
from dialog_module.hints.hinter import Hinter
from dialog_module.hints.language_models import LanguageModels
from dialog_module.hints.sphinx import pronunciations
from dialog_module.protocol.messages import Keyword

FORMATS = ("arpa", "pocketsphinx", "vosk", "faster-whisper", "sherpa-onnx", "deepgram")

File = tuple[str, Iterable[str]]


def files(form: str, hinter: Hinter, models: LanguageModels) -> Iterator[File]:
    """Every format has `general` and each blend; `arpa` also has each name that `hint.lm` can hold."""
    preloads, language = hinter.preloads(), hinter.weights.counts.spelled_in
    dictionary = pronunciations(models.vocabulary) if form == "pocketsphinx" else {}
    lists: dict[str, tuple[str, Callable[[Sequence[Keyword]], str]]] = {
        "pocketsphinx": ("kws", partial(renderers.pocketsphinx, dictionary=dictionary, language=language)),
        "vosk": ("json", partial(renderers.vosk, vocabulary=models.vocabulary, language=language)),
        "faster-whisper": ("txt", lambda keywords: renderers.faster_whisper(hinter.rare(keywords))),
        "sherpa-onnx": ("txt", partial(renderers.sherpa_onnx, language=language)),
        "deepgram": ("json", lambda keywords: renderers.deepgram(hinter.rare(keywords))),
    }
    if form == "arpa":
        yield from ((f"{name}.arpa", models[name].arpa()) for name in models.names if name not in preloads)
    if form == "pocketsphinx":
        yield "words.dict", dictionary.values()
    for name, (lm, keywords) in preloads.items():
        if form in ("arpa", "pocketsphinx"):
            yield f"{name}.arpa", models.mixture(lm).arpa()
        if form in lists:
            extension, render = lists[form]
            yield f"{name}.{extension}", [render(keywords)]
