"""A random dialogue, written as each tool writes it, comes back with every word once and under its speaker."""

import html
import io
import random
from collections import defaultdict
from uuid import UUID

import pytest
from docx import Document

NAMES = [
    "Host", "Guest | Blue Team", "Clerk - Desk", "Visitor (they/them)", "Two, Visitor", "Dr. Weiß", "客", "edw",
    "iPhone von Gast", "+1 555 0100", "Speaker 2", "Room 4.12 [Ops]", "O'Guest & Sons", "conference room b", "Гость",
]  # fmt: skip
SAYINGS = [
    "Yes.", "Yes.", "Is the room free?", "See you at 4:30", "Remember: the room is small.", "12", "We need a",
    "room for Zoë, please.", "One more thing: it has to be quiet.", "Fine, thanks. Goodbye.", "はい。", "Is 3 < 4?",
]  # fmt: skip


def dialogue(seed):
    rng, start = random.Random(seed), 1
    names = rng.sample(NAMES, rng.randint(2, 5))
    for _ in range(rng.randint(4, 25)):
        start += rng.choice([0, 0, 1, 3, 70])
        yield rng.choice(names), rng.choice(SAYINGS), start, start + rng.choice([2, 2, 5])


def clock(seconds, fraction=""):
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{fraction}"


def short(seconds):
    return f"{seconds // 60}:{seconds % 60:02}"


def cue(start, end, point="."):
    return f"{clock(start, point + '000')} --> {clock(end, point + '000')}"


escape = html.escape
# The file's name, what stands above the turns, how turn number n is written, and what stands below.
WRITERS = {
    "zoom.vtt": ("WEBVTT\n\n", lambda n, who, t, a, b: f"{n}\n{cue(a, b)}\n{escape(who)}: {escape(t)}\n\n", ""),
    "teams.vtt": (
        "WEBVTT\n\n",
        lambda n, who, t, a, b: f"{UUID(int=7)}/{n}-0\n{cue(a, b)}\n<v {escape(who)}>{escape(t)}</v>\n\n",
        "",
    ),
    "whisperx.srt": ("", lambda n, who, t, a, b: f"{n}\n{cue(a, b, ',')}\n[{who}]: {t}\n\n", ""),
    "named.srt": ("", lambda n, who, t, a, b: f"{n}\n{cue(a, b, ',')}\n- {who}: {t}\n\n", ""),
    "meet.sbv": ("", lambda n, who, t, a, b: f"{clock(a, '.000')},{clock(b, '.000')}\n({who})\n{t}\n\n", ""),
    "whisperx.aud": ("", lambda n, who, t, a, b: f"{a}.0\t{b}.0\t{who}: {t}\n", ""),
    "zoom.txt": ("", lambda n, who, t, a, b: f"[{who}] {clock(a + 32400)}\n{t}\n\n", ""),
    "otter.txt": ("", lambda n, who, t, a, b: f"{who}  {short(a)}  \n{t}\n\n", "Transcribed by https://otter.ai\n"),
    "teams.txt": (
        "Room meeting\n2. März 2026, 09:00\n5m 2s\n\nHost started transcription\n\n",
        lambda n, who, t, a, b: f"{who}   {short(a)}\n{t}\n",
        "Host stopped transcription\n",
    ),
    "teams.docx": ("Room meeting\n\n", lambda n, who, t, a, b: f"\n{who}   {short(a)}\n{t}\n\n", ""),
    "teams-old.docx": (
        "",
        lambda n, who, t, a, b: f"0:{a // 60}:{a % 60}.0 --> 0:{b // 60}:{b % 60}.50\n{who}\n{t}\n\n",
        "",
    ),
    "meet.txt": (
        "Room meeting - Transcript\nAttendees: Host, Guest\n",
        lambda n, who, t, a, b: (f"{clock(a)}\n\xa0\n" if n % 4 == 1 else "") + f"{who}: {t}\n",
        "Transcription ended after 00:31:30\n\nThis editable transcript was computer generated.",
    ),
    "meet.md": ("## Transcript\n\n", lambda n, who, t, a, b: f"**{who}:** {t}  \n", ""),
    "typed.txt": ("", lambda n, who, t, a, b: f"{who}: {t}\n", ""),
    "timed.txt": ("", lambda n, who, t, a, b: f"[{cue(a, b)}]  {who}: {t}\n", ""),
    "rev.txt": ("", lambda n, who, t, a, b: f"{who} ({short(a)}):\n{t}\n\n", ""),
}
SAVINGS = [
    lambda text: text,
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: "\n\n" + text.replace("\n", " \n\n"),
    lambda text: text.rstrip(),
]


def as_docx(text):
    document, data = Document(), io.BytesIO()
    for paragraph in text.split("\n\n"):
        document.add_paragraph(paragraph)
    document.save(data)
    return data.getvalue()


def by_speaker(turns):
    said = defaultdict(str)
    for speaker, text in turns:
        said[speaker] += text.replace(" ", "")
    return said


def check(read, name, seed):
    above, write, below = WRITERS[name]
    turns = list(dialogue(seed))
    text = above + "".join(write(number, *turn) for number, turn in enumerate(turns, 1)) + below
    [found] = read(name, as_docx(text) if name.endswith(".docx") else SAVINGS[seed % len(SAVINGS)](text))
    assert by_speaker((u.speaker, u.text) for u in found.units) == by_speaker(turn[:2] for turn in turns), text


@pytest.mark.parametrize("name", WRITERS)
def test_every_word_comes_back_once_under_its_speaker(read, name):
    for seed in range(8 if name.endswith(".docx") else 40):
        check(read, name, seed)
