"""`[apis.NAME]`: where an API's document is, and how to call it."""

from pydantic import Field

from sayso.config.section import Section


class ApiConfig(Section):
    spec: str
    base_url: str | None = None
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    query: dict[str, str] = Field(default_factory=dict, repr=False)
    read_only: list[str] = Field(default_factory=list)
    timeout_seconds: float = Field(30, gt=0, le=3600)
    idempotency_header: str | None = None
    max_pages: int = Field(10, ge=1, le=1000)
    max_concurrent_plans: int = Field(64, ge=1)
    remote_refs: bool = False
    server_variables: dict[str, str] = Field(default_factory=dict)
    ca_file: str | None = None

    # Hints for the planners.
    defaults: dict[str, str | int | float | bool] = Field(default_factory=dict)
    synonyms: dict[str, list[str]] = Field(default_factory=dict)
    examples: dict[str, list[str]] = Field(default_factory=dict)

    def credential_variables(self) -> list[str]:
        """The environment variables that only the executor should hold."""
        from sayso.config.variables import variables_in

        return [name for value in (*self.headers.values(), *self.query.values()) for name in variables_in(value)]
