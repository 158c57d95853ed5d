"""HTTP, WebSocket, the inbox and MCP. Reads the store and publishes commands."""
