"""Tells people and programs outside Sayso about plans."""
