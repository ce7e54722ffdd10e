"""What a caller can say about a file, and which of its columns hold what."""

import re
from collections.abc import Sequence

from msgspec import Struct

# For each field, its usual column names, best first. Case, spaces and punctuation make no difference.
USUAL_NAMES = {
    "dialogue": "dialogue dialogueid dialog dialogid dialid conversation conversationid convid conversationno "
    "session sessionid callid chatid meeting meetingid",
    "speaker": "speaker speakerid speakername role caller participant who sender author",
    "text": "text utterance utterancetext sentence transcript transcription utt message content",
    "act": "act dialogueact dialogact speechact da acttag datag damslacttag intent label tag",
    "concept": "concept concepts",
    "arguments": "arguments args",
    "start": "start starttime begin",
    "end": "end endtime",
    "date": "date",
    "unit": "unit",
}


class ReadOptions(Struct, frozen=True):
    """`columns` maps fields to the file's own names for them; an empty name leaves the field unread.

    `header` stands in for a missing header row. `split` keeps one split of a ConvLab file, which holds them all.
    `tiers` names those of an ELAN file or a TextGrid that hold speech.
    """

    columns: dict[str, str] = {}
    header: tuple[str, ...] = ()
    encoding: str = "utf-8"
    split: str | None = None
    tiers: tuple[str, ...] = ()


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def find_columns(names: Sequence[str], options: ReadOptions) -> dict[str, int]:
    """The position of each field that is among `names`.

    >>> find_columns(["Dialogue_ID", "Said", "Text"], ReadOptions(columns={"text": "said"}))
    {'text': 1, 'dialogue': 0}
    """
    positions = {plain(name): position for position, name in reversed(list(enumerate(names))) if plain(name)}
    found = {field: positions[plain(name)] for field, name in options.columns.items() if plain(name) in positions}
    for field, usual in USUAL_NAMES.items():
        free = [
            positions[name] for name in usual.split() if name in positions and positions[name] not in found.values()
        ]
        if free and field not in options.columns:
            found[field] = free[0]
    return found


def missing_column(names: Sequence[str], options: ReadOptions) -> str | None:
    """Why `names` will not do, if they lack the text or a column that the caller named."""
    found = find_columns(names, options)
    listed = ", ".join(repr(name[:30]) for name in names[:12])
    for field, name in options.columns.items():
        if name and field not in found:
            return f"no column is called {name!r}; found {listed}"
    if "text" not in found:
        return f"none of {listed} is a usual name for the text; use --column text=NAME, or --header if it has none"
    return None
