"""Plans and values as text for people."""
