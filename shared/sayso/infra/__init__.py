"""NATS, MongoDB and the life cycle of a service."""
