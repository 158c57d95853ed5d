"""Kills, freezes and cuts off each part of Sayso under load, then checks its guarantees against the target's log."""
