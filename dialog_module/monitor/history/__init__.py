"""Fills the store: from a journal, from a file, or from the events of a node that has no journal."""
