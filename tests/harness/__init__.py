"""Real servers, the services as processes, and a target API that logs what reaches it."""
