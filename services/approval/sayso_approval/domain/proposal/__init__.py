"""From steps to a plan that is checked, previewed, weighed against the policy, and shown."""
