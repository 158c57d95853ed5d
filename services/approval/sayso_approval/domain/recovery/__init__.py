"""Asking for help after a failed step, and acting on the user's answer."""
