"""Sessions, deadlines, policy, help and messages. Their only writer."""
