"""What the services send each other: commands, events, and the requests and answers of a planner."""
