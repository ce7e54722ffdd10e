"""Follows a Pipecat conversation. Put the processor between the recognizer and the user's context aggregator."""

from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from pipecat.frames.frames import (
    CancelFrame,
    DataFrame,
    EndFrame,
    Frame,
    InterimTranscriptionFrame,
    LLMContextAssistantTurnFrame,
    StartFrame,
    STTUpdateSettingsFrame,
    TranscriptionFrame,
)
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.services.stt_service import STTService

from dialog_module.errors import InputError
from dialog_module.hints.renderers import keyterms
from dialog_module.node.call import Call
from dialog_module.protocol.events import Event

_SETTINGS = ("keyterm", "keyterms", "keyterms_prompt", "hotwords")  # what the services call their list of terms


@dataclass
class DialogEventFrame(DataFrame):
    """One event of the call. An interruption does not drop it."""

    interruptible: bool = field(default=False, init=False)
    event: Event


class DialogProcessor(FrameProcessor):
    """Pushes a `DialogEventFrame` downstream for each event. Given `stt`, it adds keyterms to that service's own."""

    def __init__(
        self, call: Call, *, stt: STTService | None = None, user: str = "customer", bot: str = "agent"
    ) -> None:
        super().__init__()
        self._call, self._stt, self._user, self._bot = call, stt, user, bot
        self._following = AsyncExitStack()
        self._terms: list[str] = []
        if stt:
            self._setting = next((name for name in _SETTINGS if hasattr(stt.settings, name)), "")
            if not self._setting:
                raise InputError(f"{type(stt).__name__} has none of the settings {', '.join(_SETTINGS)}")
            own = getattr(stt.settings, self._setting) or []
            self._own = [own] if isinstance(own, str) else list(own)

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, EndFrame | CancelFrame):
            await self._stop()
        await self.push_frame(frame, direction)
        if isinstance(frame, StartFrame):
            await self._following.enter_async_context(self._call.follow(self._publish))
        elif isinstance(frame, TranscriptionFrame | InterimTranscriptionFrame):
            self._call.hear(self._user, frame.text, final=isinstance(frame, TranscriptionFrame))
        elif isinstance(frame, LLMContextAssistantTurnFrame):
            self._call.hear(self._bot, frame.text)

    async def _stop(self) -> None:
        try:
            await self._following.aclose()
        except TimeoutError as error:  # the pipeline must end even if the node has gone
            await self.push_error(str(error), error)

    async def _publish(self, event: Event) -> None:
        await self.push_frame(DialogEventFrame(event))
        # Some services reconnect for each update, so a new order alone is not sent.
        if self._stt and set(terms := keyterms(self._call.hint.terms)) != set(self._terms):
            self._terms, merged = terms, list(dict.fromkeys(self._own + terms))
            delta = type(self._stt.settings)()
            setattr(delta, self._setting, ", ".join(merged) if self._setting == "hotwords" else merged)
            await self.push_frame(STTUpdateSettingsFrame(delta=delta, service=self._stt), FrameDirection.UPSTREAM)
