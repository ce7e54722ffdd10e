"""Puts events in the form that Microsoft's psi reads with `NetMQSource` and `MessagePackFormat`.

psi refuses a nil in a map, and an originating time that is not later than the one before it on its stream.
"""

import msgspec

from dialog_module.protocol.events import Event
from dialog_module.recognizers.psi import TICKS_A_SECOND, UNIX_EPOCH_TICKS


class PsiEncoder:
    """Times rise strictly over all the events of one encoder, even within a batch or when the clock steps back."""

    def __init__(self) -> None:
        self._ticks = 0

    def encode(self, event: Event | msgspec.Raw, now: float) -> bytes:
        """The body that follows the topic frame. `now` is Unix time in seconds."""
        self._ticks = max(self._ticks + 1, UNIX_EPOCH_TICKS + round(now * TICKS_A_SECOND))
        return msgspec.msgpack.encode({"message": event, "originatingTime": self._ticks})
