"""Kills and pauses every part of Sayso under load, then checks its guarantees against what the target received."""
