"""A real pipeline, with Pipecat's own aggregators. Only the recognizer and the language model are stand-ins."""

import asyncio
from dataclasses import dataclass, field

import pytest

pytest.importorskip("pipecat")

from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.services.settings import NOT_GIVEN, STTSettings
from pipecat.services.stt_service import STTService
from pipecat.tests.utils import run_test
from pipecat.turns.user_turn_strategies import ExternalUserTurnStrategies
from pipecat.workers.runner import WorkerRunner

from dialog_module import Call, InputError, events
from dialog_module.adapters.pipecat import DialogEventFrame, DialogProcessor


@dataclass
class Settings(STTSettings):
    keyterm: object = field(default_factory=lambda: NOT_GIVEN)


class Recognizer(STTService):
    """Its audio is text."""

    def __init__(self, settings):
        super().__init__(settings=settings, ttfs_p99_latency=0.1)

    async def run_stt(self, audio):
        text = audio.decode().strip()
        yield frames.InterimTranscriptionFrame(text[:6], "caller", "")
        yield frames.TranscriptionFrame(text, "caller", "")


class Bot(FrameProcessor):
    """Answers the customer's unit."""

    def __init__(self):
        super().__init__()
        self.events, self.answered = [], asyncio.Event()

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        await self.push_frame(frame, direction)
        if isinstance(frame, DialogEventFrame):
            self.events.append(event := frame.event)
            if isinstance(event, events.Act) and event.speaker == "customer":
                await self.push_frame(frames.LLMFullResponseStartFrame())
                await self.push_frame(frames.LLMTextFrame("Which day?"))
                await self.push_frame(frames.LLMFullResponseEndFrame())
            elif isinstance(event, events.Act):
                self.answered.set()


async def test_both_sides_are_followed_and_keyterms_reach_the_recognizer(call):
    stt, bot = Recognizer(Settings(model=None, language=None, keyterm=["Acme"])), Bot()
    turns = LLMUserAggregatorParams(user_turn_strategies=ExternalUserTurnStrategies())
    pair = LLMContextAggregatorPair(LLMContext(), user_params=turns)
    worker = PipelineWorker(Pipeline([stt, DialogProcessor(call, stt=stt), pair.user(), bot, pair.assistant()]))
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)

    async def talk():
        await worker.queue_frame(frames.InputAudioRawFrame(b"I need a flight to Tbilisi", 16_000, 1))
        await bot.answered.wait()
        await worker.queue_frame(frames.EndFrame())

    await asyncio.wait_for(asyncio.gather(runner.run(), talk()), 60)
    said = [(type(e), e.speaker, e.text) for e in bot.events if isinstance(e, events.Act | events.Partial)]
    assert said == [
        (events.Partial, "customer", "I need"),
        (events.Act, "customer", "I need a flight to Tbilisi"),
        (events.Act, "agent", "Which day?"),
    ]
    assert isinstance(bot.events[-1], events.Summary)
    assert stt.settings.keyterm[:2] == ["Acme", "Tbilisi"]


async def test_every_frame_is_passed_on(travel):
    sent = [frames.TranscriptionFrame("Thank you", "caller", ""), frames.TextFrame("other")]
    down, up = await run_test(DialogProcessor(Call(travel)), frames_to_send=sent, start_timeout=60)
    assert [frame for frame in down if not isinstance(frame, DialogEventFrame)] == sent
    assert not up


def test_a_recognizer_that_takes_no_terms_is_named(travel):
    with pytest.raises(InputError, match="Recognizer has none of the settings keyterm"):
        DialogProcessor(Call(travel), stt=Recognizer(STTSettings(model=None, language=None)))
