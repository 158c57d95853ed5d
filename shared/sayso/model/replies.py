"""What came of sending a call."""

from typing import Any, Literal

from pydantic import BaseModel


class Reply(BaseModel):
    """An API's reply, with credentials removed."""

    status: int
    content_type: str = ""
    # `body` is parsed JSON, decoded text, base64, or null, in that order.
    kind: Literal["json", "text", "binary", "empty"]
    body: Any = None
    pages: int = 1
    # False if the list goes on past the pages fetched, or the reply was cut at the size limit.
    complete: bool = True


class Attempt(BaseModel):
    """One try at one call.

    - `succeeded`: the API did it.
    - `refused`: it certainly did nothing: no connection, or a reply such as a 4xx that says so.
    - `failed`: it answered with an error, such as a 5xx, that does not prove that nothing happened.
    - `unanswered`: the request may have arrived and no reply came.
    """

    verdict: Literal["succeeded", "refused", "failed", "unanswered"]
    reply: Reply | None = None
    # Plain text naming the cause and the next step, where the reply alone does not.
    error: str = ""
    # The same request may work in a moment: no connection, a timeout, 429, 502, 503 or 504.
    transient: bool = False
    retry_after: float | None = None
