"""Whisper with the hints: the terms and the last utterances are its prompt, and the mixture rescores its beam.

faster-whisper's `transcribe` keeps only the best hypothesis, so this asks its model for all of them.
"""

import math
from collections import deque
from collections.abc import Sequence

from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_compression_ratio, get_suppressed_tokens

from dialog_module.audio.sources import Samples
from dialog_module.errors import InputError
from dialog_module.hints import renderers
from dialog_module.hints.language_models import LanguageModels
from dialog_module.hints.rescoring import rescore
from dialog_module.protocol.events import Hint, Share
from dialog_module.protocol.messages import Alternative

BEAM = 5
CONTEXT_UTTERANCES = 3
PROMPT_TOKENS = 160  # a longer prompt leaves the text less than its 224
LM_WEIGHT = 0.3  # these three were chosen on benchmarks/calls/dev.txt
WORD_BONUS = 0.5
MIN_LENGTH = 0.8
SURE_LANGUAGE = 0.9
MAX_COMPRESSION = 2.4  # these three are Whisper's own tests for a loop and for silence
MAX_NO_SPEECH = 0.6
MIN_LOG_PROB = -1.0


class Whisper:
    """`name` is a size such as `small`, a converted model's name on the hub, or its folder.

    Without a `language`, it detects each utterance's until it is sure of one.
    """

    def __init__(self, name: str, language: str | None = None) -> None:
        try:
            self._model = WhisperModel(name, compute_type="auto")
        except Exception as error:  # the hub, its HTTP client and CTranslate2 each raise their own
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"{name}: cannot load this Whisper model: {cause}") from None
        known = self._model.supported_languages
        if language not in (None, *known):
            raise InputError(f"{name} has no language {language!r}; it has: {', '.join(known)}")
        self.language = language if len(known) > 1 else known[0]
        self._detecting = self.language is None

    def hypotheses(self, samples: Samples, prompt: str = "") -> list[Alternative]:
        """The likeliest texts of up to 30 s of sound, best first; none if it is no speech."""
        model = self._model
        encoded = self._encode(pad_or_trim(model.feature_extractor(samples)[:, :-1]))
        if self._detecting:
            token, p = model.model.detect_language(encoded)[0][0]
            self.language, self._detecting = token.strip("<|>"), p < SURE_LANGUAGE
        tokenizer = Tokenizer(model.hf_tokenizer, model.model.is_multilingual, "transcribe", self.language)
        previous = tokenizer.encode(f" {prompt}")[-PROMPT_TOKENS:] if prompt else []
        for tokens, unrepeated in ((previous, 0), ([], 3)):  # the second try breaks a loop
            [result] = model.model.generate(
                encoded, [model.get_prompt(tokenizer, tokens, without_timestamps=True)],
                beam_size=BEAM, num_hypotheses=BEAM, no_repeat_ngram_size=unrepeated,
                suppress_tokens=get_suppressed_tokens(tokenizer, [-1]), return_scores=True, return_no_speech_prob=True,
            )  # fmt: skip
            if result.no_speech_prob > MAX_NO_SPEECH and result.scores[0] < MIN_LOG_PROB:
                break
            beam = zip(result.sequences_ids, result.scores, strict=True)  # a score is the mean over the tokens
            found = [Alternative(tokenizer.decode(ids).strip(), math.exp(score * len(ids))) for ids, score in beam]
            if get_compression_ratio(found[0].text) <= MAX_COMPRESSION:
                return found
        return []

    def _encode(self, features: Samples) -> object:
        return self._model.encode(features)


def rescored(found: Sequence[Alternative], lm: Sequence[Share], models: LanguageModels) -> list[Alternative]:
    """Leaves out the hypotheses that break off early. Being short, they have the highest probabilities."""
    whole = [hypothesis for hypothesis in found if len(hypothesis.text) >= MIN_LENGTH * len(found[0].text)]
    return rescore(whole, lm, models, LM_WEIGHT, WORD_BONUS)


class Transcriber:
    """Transcribes one dialogue's utterances in order. `models` are those that the hints name, if they are at hand."""

    def __init__(self, whisper: Whisper, models: LanguageModels | None) -> None:
        self._whisper, self._models = whisper, models
        self._context: deque[str] = deque(maxlen=CONTEXT_UTTERANCES)

    def transcribe(self, samples: Samples, hint: Hint | None) -> str:
        """Without a hint, it is plain Whisper. A model's words are not used on speech in another language."""
        whisper, models = self._whisper, self._models
        foreign = models and models.language not in (None, whisper.language)
        terms = renderers.faster_whisper(hint.terms) if hint and not foreign else ""
        found = whisper.hypotheses(samples, " ".join([terms, *self._context]).strip() if hint else "")
        if hint and models and models.language == whisper.language and models.can_mix(hint.lm):
            found = rescored(found, hint.lm, models)
        text = found[0].text if found else ""
        self.remember(text)
        return text

    def remember(self, text: str) -> None:
        """Add an utterance whose text is known, such as a bot's own."""
        if text:
            self._context.append(text)
