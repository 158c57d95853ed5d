"""Routines: reviewed plans with inputs, written as Arazzo 1.0 workflows. Start at `library.py`."""
