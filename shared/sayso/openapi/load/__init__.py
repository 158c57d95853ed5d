"""Reads an OpenAPI or Swagger document into operations."""
