"""The value grammar: finds dates, times, durations, counts and prices and gives their normal values."""
