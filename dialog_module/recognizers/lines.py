"""Splits a stream of JSON or typed text into the lines that each hold one message."""

from collections.abc import Callable, Iterator

from dialog_module.protocol import limits


def message_lines(readline: Callable[[int], bytes]) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, with its number. An indented JSON map, as Vosk prints them, counts as one line.

    A line past the limit of a message is cut, so that it is refused without being held.
    """
    number = 0
    while line := readline(limits.MESSAGE_BYTES + 1):
        first = number = number + 1
        value = bytearray(line.removeprefix(b"\xef\xbb\xbf"))
        indented = value.strip() == b"{"
        while indented and len(value) <= limits.MESSAGE_BYTES and (line := readline(limits.MESSAGE_BYTES)):
            number += 1
            value += line
            indented = not line.startswith(b"}")
        while line and not line.endswith(b"\n"):
            line = readline(limits.MESSAGE_BYTES)
        if value.strip():
            yield first, bytes(value if len(value) > limits.MESSAGE_BYTES else value.strip())
