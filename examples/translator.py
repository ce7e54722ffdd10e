"""Says each unit in German, from its interchange string alone. It knows the travel model's acts and arguments.

python examples/translator.py OUTPUT SESSION
"""

import asyncio
import json
import re
import sys

from dialog_module import Client, events

SENTENCES = {
    "greeting": "Guten Tag.",
    "introduce-self": "Hier spricht {name}.",
    "acknowledge": "Gut.",
    "please-wait": "Einen Moment, bitte.",
    "request-repeat": "Wie bitte?",
    "apologize": "Entschuldigung.",
    "affirm": "Ja{details}.",
    "negate": "Nein{details}.",
    "select": "Das passt mir{details}.",
    "request-alts": "Das passt mir nicht{details}. Gibt es etwas anderes?",
    "cancel": "Das soll entfallen{details}.",
    "notify-success": "Das ist erledigt{details}.",
    "notify-failure": "Das geht leider nicht{details}.",
    "inform-intent": "Ich möchte {thing}{details}.",
    "offer": "Ich schlage {thing} vor{details}.",
    "confirm": "Habe ich das richtig verstanden{details}?",
    "inform": "Es geht um {about}{details}.",
    "offer-intent": "Soll ich das für Sie tun?",
    "request": "Können Sie mir {asked} nennen?",
    "req-more": "Was kann ich für Sie tun?",
    "thank-you": "Vielen Dank.",
    "goodbye": "Auf Wiederhören.",
    "no-tag": "",
}
THINGS = {"hotel": "ein Hotel", "flight": "einen Flug", "bus": "eine Busfahrt", "train": "eine Zugfahrt"}
THINGS |= {"car": "einen Mietwagen", "attraction": "einen Ausflug", "weather": "eine Wettervorhersage"}
ASPECTS = {"location": "den Ort", "temporal": "den Termin", "price": "den Preis", "quantity": "die Anzahl"}
ASPECTS |= {"name": "den Namen", "contact": "die Telefonnummer", "features": "die Einzelheiten"}
DETAILS = {"origin": "von {}", "origin_stop": "ab {}", "destination": "nach {}", "destination_stop": "bis {}"}
DETAILS |= {"date": "am {}", "end_date": "bis zum {}", "time": "um {} Uhr", "end_time": "bis {} Uhr"}
DETAILS |= {"city": "in {}", "name": "„{}“", "address": "Adresse {}", "phone": "Telefon {}", "price": "Preis {}"}
DETAILS |= {"count": "Anzahl {}"}
DETAILS |= {"duration": "Dauer {}", "rating": "Bewertung {}", "temperature": "{} Grad Fahrenheit"}
DETAILS |= {"precipitation": "Regenrisiko {} %", "humidity": "Luftfeuchte {} %", "wind": "Wind {} Meilen pro Stunde"}
NAMES = {"origin", "origin_stop", "destination", "destination_stop", "city", "name", "address"}
ARGUMENT = re.compile(r'([\w-]+)=(not\()?("(?:[^"\\]|\\.)*"|[^,)]+)')


def german(interchange: str) -> str:
    head, _, arguments = interchange.partition(" (")
    act, *concepts = head.rpartition(":")[2].split("+")
    thing = next((THINGS[concept] for concept in concepts if concept in THINGS), "etwas")
    aspects = " und ".join(ASPECTS[concept] for concept in concepts if concept in ASPECTS)
    found = [(name, negated, _value(name, value)) for name, negated, value in ARGUMENT.findall(arguments)]
    details = ", ".join("nicht " * bool(no) + DETAILS.get(name, "{}").format(value) for name, no, value in found)
    speaker = next((value for name, _, value in found if name == "name"), "Ihr Gesprächspartner")
    fields = {"thing": thing, "about": aspects or thing, "asked": aspects or "Näheres", "name": speaker}
    return SENTENCES[act].format(**fields, details=details and f": {details}")


def _value(name: str, value: str) -> str:
    value = json.loads(value) if value.startswith('"') else value.replace("_", " ")
    if name.endswith(("date", "time")):
        value = re.sub(r"(\d{4})-(\d\d)-(\d\d)", r"\3.\2.\1", value)
        value = re.sub(r"^\.\./(.*)", r"spätestens \1", re.sub(r"(.*)/\.\.$", r"frühestens \1", value))
        return value.replace("/", " bis ")
    return value.title() if name in NAMES else value


async def main(output, session):
    async with Client(None, output, topics=[f"act/{session}/", f"summary/{session}/"]) as client:
        print("ready", flush=True)
        async for event in client:
            if not isinstance(event, events.Act):
                print("agreed:", ", ".join(f"{name} = {value}" for name, value in event.agreed.items()) or "nothing")
                break
            said = "Wie bitte?" if event.uncertain else german(event.interchange)
            print(f"{event.speaker}: {event.text}\n    {event.interchange}\n    {said}", flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
