"""The value grammar: finds dates, times, durations, counts and prices in any known language, and gives normal values."""
