"""What goes into a step and what is kept of it: references, files, secrets and summaries."""
