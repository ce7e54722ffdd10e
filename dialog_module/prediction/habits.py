"""What one owner's dialogues have taught: which acts followed which.

Contexts and acts are kept by name, so habits outlive the model that learned them. Their size is bounded: once full,
they go on counting what they know and take in nothing new.
"""

from msgspec import Struct

MAX_ENTRIES = 10_000


class Habits(Struct):
    counts: dict[str, dict[str, int]] = {}
    entries: int = 0

    def add(self, context: str, act: str, count: int) -> None:
        """Count `act` after `context`. A negative count takes back what was added, and leaves no trace of it."""
        acts = self.counts.get(context, {})
        before = acts.get(act, 0)
        if before + count > 0 and (before or self.entries < MAX_ENTRIES):
            acts[act] = before + count
            self.counts[context] = acts
            self.entries += not before
        elif before:
            del acts[act]
            self.entries -= 1
            if not acts:
                del self.counts[context]
