"""Word documents, as Teams, Meet and Otter export them. Their text is read as a text file's would be."""

import csv
import io
from collections.abc import Iterator

from dialog_module.corpus.dialogue import Dialogue
from dialog_module.corpus.formats import headed, script, subtitles, tables
from dialog_module.corpus.source import Format, SourceFile, damaged

_LAYOUTS = (subtitles.WEBVTT, subtitles.SRT, tables.FORMAT, headed.FORMAT, script.FORMAT)


def _read(source: SourceFile) -> Iterator[Dialogue]:
    from docx import Document
    from docx.table import Table

    text = io.StringIO()
    with damaged("Word document"):
        for block in Document(io.BytesIO(source.data())).iter_inner_content():
            if isinstance(block, Table):
                rows = ([" ".join(cell.text.split()) for cell in row.cells] for row in block.rows)
                csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
            else:
                print(block.text, file=text)
    plain = SourceFile(source.path, source.name, source.options, text.getvalue())
    plain.left_out = source.left_out
    if plain.head:
        yield from next(layout for layout in _LAYOUTS if layout.recognises(plain)).read(plain)


FORMAT = Format("Word document", (".docx",), lambda source: source.is_zip_with("word/document.xml"), _read)
