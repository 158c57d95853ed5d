"""One structured answer from a provider, or a ModelError that says what to do."""

import asyncio
import os
from typing import Any
from urllib.parse import urlsplit

from pydantic_ai import ModelRequest, ModelResponse, SystemPromptPart, ToolDefinition, UserPromptPart, exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from sayso.config.planner import PlannerConfig
from sayso.config.variables import expand
from sayso.errors import SaysoError
from sayso.render.text import shorten

_PAUSES = (0.5, 2.0)
_LONGEST_PAUSE = 5.0
_PURPOSE = "Propose the calls that carry out the request, or reply to the user."


class ModelError(SaysoError):
    """The model gave no answer."""


class Client:
    def __init__(self, settings: PlannerConfig) -> None:
        """Raises ConfigError if a variable is not set."""
        self._settings = settings
        self._key = expand(settings.key_setting, f"The model {settings.model}").strip()
        self._model = _connect(settings, self._key)
        # Ollama turns the schema into a grammar, which holds even a model that cannot call tools.
        self.enforces_schema = settings.provider == "ollama" and bool(
            self._model.profile.get("supports_json_schema_output")
        )

    async def answer(self, instructions: str, prompt: str, schema: dict[str, Any], most_tokens: int) -> str:
        """The model's answer, which should be JSON that fits `schema`."""
        request = ModelRequest(parts=[SystemPromptPart(instructions), UserPromptPart(prompt)])
        pauses = list(_PAUSES)
        while True:
            try:
                response = await model_request(
                    self._model,
                    [request],
                    model_settings=self._request_settings(most_tokens),
                    model_request_parameters=self._output(schema),
                    instrument=False,
                )
            except Exception as error:  # A client that meets a malformed reply can raise anything.
                wait = getattr(error, "retry_after", None) or 0
                if not pauses or wait > _LONGEST_PAUSE or not _passes(error):
                    raise self._error(self._explain(error)) from None
                await asyncio.sleep(max(wait, pauses.pop(0)))
            else:
                return self._text(response)

    def _request_settings(self, most_tokens: int) -> ModelSettings:
        settings = ModelSettings(max_retries=0, timeout=self._settings.timeout_seconds + 1)
        # Hosted reasoning models refuse a temperature, and spend tokens before they answer.
        if self._settings.provider == "ollama":
            settings.update({"temperature": 0, "max_tokens": most_tokens, "thinking": False})
        elif self._settings.provider == "anthropic":
            settings["max_tokens"] = most_tokens
        return settings

    def _output(self, schema: dict[str, Any]) -> ModelRequestParameters:
        if self.enforces_schema:
            shape = OutputObjectDefinition(schema, name="plan", strict=False)
            return ModelRequestParameters(output_mode="native", output_object=shape)
        tool = ToolDefinition(
            name="plan", description=_PURPOSE, parameters_json_schema=schema, strict=False, kind="output"
        )
        return ModelRequestParameters(output_mode="tool", output_tools=[tool], allow_text_output=False)

    def _text(self, response: ModelResponse) -> str:
        if response.finish_reason == "content_filter":
            reason = (response.provider_details or {}).get("refusal") or response.text
            raise self._error(f"refused the request{_quoted(reason)}. Reword it, or submit the steps yourself.")
        return response.tool_calls[0].args_as_json_str() if response.tool_calls else response.text or ""

    def _explain(self, error: Exception) -> str:
        status = getattr(error, "status_code", None)
        server = urlsplit(self._model.base_url or "").netloc.rpartition("@")[2]
        detail = _quoted(self._without_key(_message_in(getattr(error, "body", None))))
        if status in (401, 403):
            # The reply is left out: providers quote a part of the key.
            names = " and ".join(self._settings.credential_variables()) or "api_key under [planner]"
            return f"did not accept the key (HTTP {status}). Check {names}."
        if status == 404:
            pull = ", or fetch it with ollama pull" if self._settings.provider == "ollama" else ""
            return f"was not found at {server} (HTTP 404){detail}. Check model and base_url under [planner]{pull}."
        if isinstance(error, exceptions.ModelQuotaExceededError):
            return f"has no quota left (HTTP {status}){detail}. Check the account's billing and rate limits."
        if status == 429:
            wait = getattr(error, "retry_after", None)
            return f"is over its rate limit (HTTP 429). Try again in {f'{wait:.0f} seconds' if wait else 'a moment'}."
        if isinstance(error, exceptions.ModelContextWindowExceededError):
            return "cannot take a prompt this long. Lower context_tokens under [planner]."
        if isinstance(error, exceptions.ContentFilterError):
            return "refused the request. Reword it, or submit the steps yourself."
        if isinstance(error, exceptions.ModelConnectionError):
            return f"could not be reached at {server}. Check that it is running, and base_url under [planner]."
        if status:
            advice = "Try again in a moment." if status >= 500 else "Check the settings under [planner]."
            return f"failed with HTTP {status}{detail}. {advice}"
        return (
            f"sent a reply that could not be read. Check that {server} speaks the {self._settings.provider} protocol."
        )

    def _error(self, problem: str) -> ModelError:
        return ModelError(self._without_key(f"The model {self._settings.model} {problem}"))

    def _without_key(self, text: str) -> str:
        # A key of a few letters is a placeholder, and blanking it would garble ordinary words.
        return text.replace(self._key, "[key]") if len(self._key) > 5 else text


def _connect(settings: PlannerConfig, key: str) -> Model:
    name = settings.model.partition(":")[2]
    base_url = (settings.base_url or "").rstrip("/")
    # Given no key at all, a client would send the one in its usual variable.
    key = key or "none"
    if settings.provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(
            name, provider=AnthropicProvider(api_key=key, base_url=base_url.removesuffix("/v1") or None)
        )
    if settings.provider == "ollama":
        from pydantic_ai.models.ollama import OllamaModel
        from pydantic_ai.providers.ollama import OllamaProvider

        root = (base_url or os.environ.get("OLLAMA_BASE_URL") or "http://127.0.0.1:11434").rstrip("/")
        return OllamaModel(name, provider=OllamaProvider(base_url=root.removesuffix("/v1") + "/v1", api_key=key))
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    return OpenAIChatModel(name, provider=OpenAIProvider(api_key=key, base_url=base_url or None))


def _passes(error: Exception) -> bool:
    """Whether the same request may work in a moment."""
    status = getattr(error, "status_code", 0)
    busy = (status == 429 or status >= 500) and not isinstance(error, exceptions.ModelQuotaExceededError)
    return busy or isinstance(error, exceptions.ModelConnectionError)


def _message_in(body: Any) -> str:
    while isinstance(body, dict):
        body = body.get("message") or body.get("error")
    return body if isinstance(body, str) else ""


def _quoted(text: Any) -> str:
    return f': "{shorten(str(text), 300)}"' if text else ""
