"""How much one message may hold. Anything larger is refused before it is analysed."""

MESSAGE_BYTES = 1 << 20
FRAME_BYTES = 1 << 23  # past this, ZeroMQ drops the connection unread
NAME_CHARACTERS = 256
TEXT_CHARACTERS = 20_000
ALTERNATIVES = 100
WORDS = 10_000
UNITS = 1_500  # a message that would make more is not refused: neighbours are joined
ARGUMENTS = 200
KEYWORDS = 1_000
SPEAKERS = 1_000
