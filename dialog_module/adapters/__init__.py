"""Pipecat and LiveKit Agents. Each needs the extra of its name."""
