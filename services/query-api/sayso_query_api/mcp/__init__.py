"""The MCP server, through which any agent can be the planner."""
