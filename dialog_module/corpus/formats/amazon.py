"""Amazon Transcribe's batch results, and the transcripts of Contact Lens and Call Analytics."""

from collections import defaultdict

from msgspec import Struct

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.source import JSON_SUFFIXES, Format
from dialog_module.corpus.transcript import in_time_order, transcript
from dialog_module.protocol.messages import Word
from dialog_module.recognizers.result import Result, punctuated, utterances


class _Choice(Struct):
    content: str
    confidence: float | None = None


class _Item(Struct):
    alternatives: list[_Choice] = []
    type: str = "pronunciation"
    start_time: float | None = None
    end_time: float | None = None
    speaker_label: str = ""
    channel_label: str = ""


class _Group(Struct):
    items: list[_Item] = []
    channel_label: str = ""


class _Groups(Struct):
    segments: list[_Group] = []
    channels: list[_Group] = []


class _Text(Struct):
    transcript: str


class _Results(Struct):
    transcripts: list[_Text]
    items: list[_Item] = []
    speaker_labels: _Groups | None = None
    channel_labels: _Groups | None = None


class _Job(Struct):
    results: _Results


def _from_job(job: _Job) -> Dialogue:
    results = job.results
    # Older results name the speakers only here.
    turns = results.speaker_labels.segments if results.speaker_labels else []
    voices = {item.start_time: item.speaker_label for turn in turns for item in turn.items}
    channels = results.channel_labels.channels if results.channel_labels else [_Group(results.items)]
    tokens = defaultdict(list)
    for channel in channels:
        for item in (item for item in channel.items if item.alternatives):
            name, best = channel.channel_label or item.channel_label, item.alternatives[0]
            voice = item.speaker_label or voices.get(item.start_time, "")
            speaker = name if len(channels) > 1 or not voice else voice
            word = Word(best.content, item.start_time, item.end_time, best.confidence, speaker)
            tokens[name].append((word, item.type != "punctuation"))
    pieces = [piece for channel in tokens.values() for piece in utterances(punctuated(channel))]
    return transcript("", in_time_order(pieces) or [Result(text.transcript) for text in results.transcripts])


class _Turn(Struct, rename="pascal"):
    content: str = ""
    participant_id: str = ""
    participant_role: str = ""
    begin_offset_millis: float | None = None
    end_offset_millis: float | None = None


class _Contact(Struct, rename="pascal"):
    transcript: list[_Turn]
    participants: list[_Turn] = []


def _from_contact(contact: _Contact) -> Dialogue:
    roles = {one.participant_id: one.participant_role for one in contact.participants}
    pieces = []
    for turn in contact.transcript:
        start, end = (
            None if time is None else time / 1000 for time in (turn.begin_offset_millis, turn.end_offset_millis)
        )
        speaker = turn.participant_role or roles.get(turn.participant_id) or turn.participant_id
        pieces.append(Result(turn.content, speaker=speaker, start=start, end=end))
    return transcript("", in_time_order(pieces))


TRANSCRIBE = Format(
    "Amazon Transcribe", JSON_SUFFIXES, lambda s: s.has("results", "transcripts"), lambda s: s.each(_Job, _from_job)
)
CONTACT_LENS = Format(
    "Amazon Contact Lens",
    JSON_SUFFIXES,
    lambda source: source.has("Transcript", "ParticipantId") or source.has("Transcript", "ParticipantRole"),
    lambda source: source.each(_Contact, _from_contact),
)
