"""NATS JetStream: the subjects, the streams, and how messages are published and acknowledged."""
