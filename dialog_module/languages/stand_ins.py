"""A corpus is collected in one season, but its model hears dates all year. Months and days stand for each other."""

import re
import zlib

from dialog_module.languages import CODES, Language, language


def stand_ins(rows: dict[str, int]) -> dict[str, int]:
    """For each month or day that a vocabulary lacks, the row of the commonest one that it has, which is the lowest.

    >>> stand_ins({"march": 7, "may": 2, "april": 9})["january"]
    7
    """
    found: dict[str, int] = {}
    for spoken in map(language, CODES):
        for kind in (spoken.months, spoken.days):
            if known := [rows[word] for word in kind if word in rows]:
                found |= {word: min(known) for word in kind if word not in rows}
    return found


def in_another_month(text: str, seed: str, spoken: Language) -> str:
    """The text with any month changed, in a way that `seed` fixes."""
    other = spoken.months[zlib.crc32(seed.encode()) % len(spoken.months)]
    return re.sub(rf"(?i)\b(?:{'|'.join(spoken.months)})\b", other, text)
