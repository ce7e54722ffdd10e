"""A real `AgentSession`, without a room. Only the microphone and the recognizer are stand-ins."""

import asyncio

import pytest

pytest.importorskip("livekit.agents")

from livekit import rtc
from livekit.agents import DEFAULT_API_CONNECT_OPTIONS, Agent, AgentSession, stt
from livekit.agents.voice.io import AudioInput

from dialog_module.adapters.livekit import DialogFollower


class Microphone(AudioInput):
    async def __anext__(self):
        await asyncio.sleep(0.01)
        return rtc.AudioFrame.create(16_000, 1, 160)


class Recognizer(stt.STT):
    def __init__(self):
        super().__init__(capabilities=stt.STTCapabilities(streaming=True, interim_results=True, keyterms=True))
        self.keyterms = []

    async def _recognize_impl(self, buffer, **_):
        raise NotImplementedError

    def _update_session_keyterms(self, keyterms):
        self.keyterms = keyterms

    def stream(self, **_):
        return Stream(stt=self, conn_options=DEFAULT_API_CONNECT_OPTIONS)


class Stream(stt.RecognizeStream):
    async def _run(self):
        kinds = stt.SpeechEventType
        results = [(kinds.FINAL_TRANSCRIPT, "I need a flight to Tbilisi"), (kinds.INTERIM_TRANSCRIPT, "I need")]
        async for _ in self._input_ch:
            if results:
                kind, text = results.pop()
                self._event_ch.send_nowait(stt.SpeechEvent(kind, alternatives=[stt.SpeechData("en", text)]))


async def test_both_sides_are_followed_and_keyterms_reach_the_recognizer(call):
    recognizer, dialog, heard = Recognizer(), DialogFollower(call, hints=True), asyncio.Queue()
    for kind in ("partial", "act", "summary"):
        dialog.on(kind, lambda event, kind=kind: heard.put_nowait((kind, getattr(event, "speaker", None), event)))
    options = {"stt_context_options": {"keyterms": ["Acme"]}, "turn_handling": {"turn_detection": "manual"}}
    async with asyncio.timeout(60), AgentSession(stt=recognizer, vad=None, **options) as session:
        session.input.audio = Microphone(label="test")
        await dialog.start(session)
        await session.start(Agent(instructions=""), record=False)
        seen = [await heard.get(), await heard.get()]
        await session.say("Which day?")
        await dialog.aclose()
    seen += [heard.get_nowait() for _ in range(heard.qsize())]
    assert [(kind, speaker, event.text) for kind, speaker, event in seen[:-1]] == [
        ("partial", "customer", "I need"),
        ("act", "customer", "I need a flight to Tbilisi"),
        ("act", "agent", "Which day?"),
    ]
    assert seen[-1][0] == "summary"
    assert recognizer.keyterms[:2] == ["Acme", "Tbilisi"]
