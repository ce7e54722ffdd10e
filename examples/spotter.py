"""Follows one speaker by keywords alone, as VERBMOBIL does while its users talk without translation.

python examples/spotter.py INPUT OUTPUT SESSION MODEL agent.wav

It keeps a session of its own. The other speaker's words are copied into it from SESSION; of its own speaker the node
gets only those of the hinted keywords that PocketSphinx spots.
"""

import asyncio
import sys
from math import inf
from pathlib import Path

import numpy as np

from dialog_module import Client, Close, Open, Speech, load_model, open_files, utterances
from dialog_module.hints.language_models import LanguageModels
from dialog_module.hints.sphinx import Sphinx
from dialog_module.protocol.events import Act, Hint

SESSION = "spotted"


def pcm(samples: np.ndarray) -> bytes:
    dither = np.random.default_rng(0).normal(0, 2, len(samples))  # pure silence upsets PocketSphinx
    return (samples * 2**14 / abs(samples).max() + dither).astype(np.int16).tobytes()


async def hint_for(client: Client, unit: int) -> Hint:
    return await anext(event async for event in client if isinstance(event, Hint) and event.unit == unit)


async def main(input, output, recognised, name, file):
    model, followed = load_model(name), Path(file).stem
    sphinx = Sphinx(LanguageModels(model.hinter.weights.counts, model.labels))
    waiting = list(utterances(open_files([Path(file)], [followed])))
    others = Client(None, output, topics=[f"act/{recognised}/", f"summary/{recognised}/"])
    async with others, Client(input, output, topics=[f"hint/{SESSION}/", f"act/{SESSION}/"]) as client:
        await client.send(Open(SESSION))
        hint = await hint_for(client, 0)
        print("ready", flush=True)
        async for event in others:
            if isinstance(event, Act) and event.speaker == followed:
                continue
            while waiting and waiting[0].start < ((event.source.start or 0) if isinstance(event, Act) else inf):
                utterance = waiting.pop(0)
                hits = await asyncio.to_thread(sphinx.spot, pcm(utterance.samples), hint.keywords)
                await client.send(Speech(SESSION, followed, keywords=tuple(hits), segmented=True))
                act = await anext(act async for act in client if isinstance(act, Act))
                print(f"{utterance.start:5.1f} s  {followed}: [{' '.join(hits)}] -> {act.act}", flush=True)
                hint = await hint_for(client, hint.unit + 1)
            if not isinstance(event, Act):
                break
            await client.send(Speech(SESSION, event.speaker, event.text, segmented=True))
            hint = await hint_for(client, hint.unit + 1)
        await client.send(Close(SESSION))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
