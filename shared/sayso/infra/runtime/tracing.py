"""OpenTelemetry, switched on by its standard endpoint variables. Without them nothing of it is imported."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

_tracer: "Tracer | None" = None
_NO_SPAN = contextlib.nullcontext()


def configure(service: str) -> Callable[[], None]:
    """Returns what sends the last spans at exit."""
    global _tracer
    if not (os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT") or os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")):
        return lambda: None
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(resource=Resource.create({"service.name": f"sayso-{service}"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    _tracer = provider.get_tracer("sayso")
    return provider.shutdown


def span(name: str, parent: Mapping[str, str] | None = None) -> contextlib.AbstractContextManager[None]:
    """A span under the one that the headers in `parent` name, or else under the current one."""
    return _span(_tracer, name, parent or {}) if _tracer else _NO_SPAN


@contextlib.contextmanager
def _span(tracer: "Tracer", name: str, parent: Mapping[str, str]) -> Iterator[None]:
    from opentelemetry import context, propagate, trace

    outer = trace.get_current_span().get_span_context()
    under = propagate.extract(parent, context.get_current())
    moved = outer.is_valid and trace.get_current_span(under).get_span_context().trace_id != outer.trace_id
    # An exception's text is left out, since it could quote a user's or an API's data.
    with tracer.start_as_current_span(
        name, under, links=[trace.Link(outer)] if moved else [], record_exception=False, set_status_on_exception=False
    ):
        yield


def carrier() -> dict[str, str]:
    """The headers that make the current span a parent."""
    headers: dict[str, str] = {}
    if _tracer:
        from opentelemetry import propagate

        propagate.inject(headers)
    return headers


def label(**attributes: str) -> None:
    if _tracer:
        from opentelemetry import trace

        trace.get_current_span().set_attributes({f"sayso.{name}": value for name, value in attributes.items()})
