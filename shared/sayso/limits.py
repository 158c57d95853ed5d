"""Every fixed bound. docs/limits.md gives each with its refusal."""

MESSAGE_BYTES = 128 * 1024
PLAN_BYTES = 256 * 1024
STEPS = 100
NESTING = 32
REPLY_BYTES = 12 * 1024 * 1024
# A NATS server closes the connection of a client that sends more than 1 MiB, headers included.
EVENT_BYTES = 900 * 1024

LOOKUP_ROUNDS = 6
REVISIONS = 20
REPEATS = 3
LIFELINES = 3
QUEUED_MESSAGES = 5
