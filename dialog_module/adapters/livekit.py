"""Follows a LiveKit Agents session."""

from contextlib import AsyncExitStack
from typing import Any

from livekit import rtc
from livekit.agents import AgentSession, ConversationItemAddedEvent, UserInputTranscribedEvent, llm

from dialog_module.hints.renderers import keyterms
from dialog_module.node.call import Call
from dialog_module.protocol.events import Event
from dialog_module.protocol.wire import KINDS


class DialogFollower(rtc.EventEmitter[str]):
    """Emits each event under its type, such as `act` or `next`. With `hints`, it adds keyterms to the session's own."""

    def __init__(self, call: Call, *, hints: bool = False, user: str = "customer", bot: str = "agent") -> None:
        super().__init__()
        self._call, self._hints, self._user, self._bot = call, hints, user, bot
        self._following = AsyncExitStack()
        self._terms: list[str] = []

    async def start(self, session: AgentSession[Any]) -> None:
        self._session, self._own = session, session.keyterms
        await self._following.enter_async_context(self._call.follow(self._publish))
        session.on("user_input_transcribed", self._on_transcript)
        session.on("conversation_item_added", self._on_item)
        self._following.callback(session.off, "user_input_transcribed", self._on_transcript)
        self._following.callback(session.off, "conversation_item_added", self._on_item)

    async def aclose(self) -> None:
        """Ends the dialogue, which emits its `summary`."""
        await self._following.aclose()

    def _on_transcript(self, event: UserInputTranscribedEvent) -> None:
        self._call.hear(self._user, event.transcript, final=event.is_final)

    def _on_item(self, event: ConversationItemAddedEvent) -> None:
        if isinstance(item := event.item, llm.ChatMessage) and item.role == "assistant" and item.text_content:
            self._call.hear(self._bot, item.text_content)

    async def _publish(self, event: Event) -> None:
        # Some recognizers reconnect for each update, so a new order alone is not sent.
        if self._hints and set(terms := keyterms(self._call.hint.terms)) != set(self._terms):
            self._terms = terms
            self._session.update_options(keyterms=self._own + terms)
        self.emit(KINDS[type(event)], event)
