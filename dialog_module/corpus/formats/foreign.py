"""Known kinds of file that are not read. Each is refused by its name, so that none is taken for speech."""

import codecs
import re
from typing import NoReturn

from dialog_module.corpus.source import Format, SourceFile
from dialog_module.errors import InputError

_EXPORT = "export the transcript as text, SRT or WebVTT"
_OTHER = "name a transcript or a corpus"
_TRANSCRIBE = "transcribe it first, as `dialog-module listen` does"
_AS_XLSX, _AS_DOCX = "save it as .xlsx or CSV", "save it as .docx or text"

# What it is, what to do, its endings, and a pattern for its start.
_KINDS = (
    ("one file of a journal", "name the journal's folder", "", r"dialog-module journal \d"),
    ("a workbook of a kind that is not read", _AS_XLSX, ".xls .xlsx .xlsb .ods .numbers", ""),
    ("a document of a kind that is not read", _AS_DOCX, ".doc .docx .odt .pages", ""),
    ("an RTF document", _AS_DOCX, ".rtf", r"\{\\rtf"),
    ("a PDF document", _AS_DOCX, ".pdf", r"%PDF-"),
    ("a web page (HTML)", "save it as text", ".html .htm", r"(?is)(?:<\?xml.*?>\s*)?<(?:!doctype html|html)"),
    ("TTML subtitles (XML)", _EXPORT, ".ttml .dfxp", r"(?s)(?:<\?xml.*?>\s*)?<tt[\s:>]"),
    ("a Transcriber file (XML)", "export it as STM", ".trs", ""),
    ("an EXMARaLDA file (XML)", "export it for ELAN or Praat", ".exb", ""),
    ("XML", _EXPORT, ".xml", r"(?s)<[?!]|<(?!(?:v|[ibu]|font)\b)([\w:]++)[^<>]*+>.*</"),
    ("SubStation Alpha subtitles", _EXPORT, ".ass .ssa", r"\[Script Info\]"),
    ("Scenarist subtitles", _EXPORT, ".scc", r"Scenarist_SCC"),
    ("MicroDVD subtitles", _EXPORT, "", r"\{\d+\}\{\d*\}"),
    ("RTTM, which says who spoke when but has no words", _OTHER, ".rttm", r"(?:SPEAKER|SPKR-INFO) \S+ \d+ .*<NA>"),
    ("Rasa's old Markdown", "convert it with `rasa data convert nlu`", "", r"(?s)(?:<!--.*?-->\s*)?## ?intent:"),
    ("Rasa's old JSON", "convert it with `rasa data convert nlu`", "", r'\{\s*"rasa_nlu_data"'),
    (
        "YAML without Rasa's `nlu` examples",
        _OTHER,
        ".yml .yaml",
        r"(?:#.*\n\s*)*+(?:%YAML|---\s*\n(?![\s\S]*\n---)\s*[a-z_-]+:|- [a-z_]+: .*\n  [a-z_]+:"
        r"|(?:[a-z_]+: .*\n\s*+)*+[a-z_]+:[ \t]*+\n\s*?(?: *- | +)[a-z_]+:\s)",
    ),
    ("a file of settings (TOML or INI)", _OTHER, ".toml .ini .cfg", r"(?:#.*\n\s*)*+\[+[\w. -]+\]+\s*\n[\w\"-]+ *="),
    ("a language model (ARPA)", _OTHER, ".arpa", r"\\data\\"),
    ("CoNLL", "write its sentences as CSV or JSON Lines", ".conll .conllu", r"# (?:sent_id|newdoc)"),
    ("a program", _OTHER, ".py .js .sh .wts .ipynb", r"#!/"),
)


def _binary(source: SourceFile) -> str | None:
    import filetype

    if source.magic.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and "\ufffd" in source.head[:2]:
        return "it is UTF-16 text; save it as UTF-8, or say --encoding utf-16"
    if "\0" not in source.head and "\ufffd" not in source.head:
        return None
    if (kind := filetype.guess(source.magic)) and kind.mime.startswith(("audio", "video")):
        return f"it is {kind.mime.partition('/')[0]} ({kind.extension.upper()}); {_TRANSCRIBE}"
    if source.magic.startswith(b"NIST_1A") or source.suffix in (
        ".wav",
        ".mp3",
        ".opus",
        ".raw",
        ".pcm",
        ".ulaw",
        ".au",
    ):
        return f"it is audio; {_TRANSCRIBE}"
    if "\0" not in source.head:
        return None
    if kind:
        archive = kind.extension in ("zip", "tar", "7z", "rar", "bz2", "xz", "gz", "zst")
        return f"it is a {kind.extension.upper()} file; {'unpack it first' if archive else _OTHER}"
    if re.match(r"(?:[ -~\s]\0){4}|(?:\0[ -~\s]){4}", source.head):
        return "it holds NUL characters; if it is UTF-16 text, say --encoding utf-16-le or utf-16-be"
    return f"it is not text; {_OTHER}"


def _cause(source: SourceFile) -> str | None:
    for what, advice, suffixes, start in _KINDS:
        if source.suffix in suffixes.split() or (start and re.match(start, source.head)):
            return f"it is {what}; {advice}"
    return _binary(source)


def _refuse(source: SourceFile) -> NoReturn:
    raise InputError(_cause(source))


FORMAT = Format("a file of another kind", (), _cause, _refuse)
