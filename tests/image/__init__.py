"""Builds the Dockerfile, and runs the four services from the image through a whole task."""
