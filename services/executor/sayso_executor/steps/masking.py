"""Keeps a run's secrets out of what is told of it: those in its calls, and those that its replies issue."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

from sayso.model import jsontext
from sayso.model.replies import Reply
from sayso.model.secrets import MASK, is_secret_name, mask_pointers, mask_text
from sayso.model.steps import escape_token, follow_pointer

# A shorter value is masked where it stands, but not searched for, since it would garble ordinary words.
_SHORTEST = 4
# A list may have a token in every row. Each is masked where it stands, and this many are searched for elsewhere too.
_SEARCHED = 50


class Masker:
    def __init__(self, secrets: Iterable[Any]) -> None:
        self.secrets: list[str] = []
        self.add(secrets)

    def add(self, secrets: Iterable[Any]) -> None:
        texts = (str(secret) for secret in secrets if type(secret) in (str, int))
        self.secrets = list(dict.fromkeys([*self.secrets, *(text for text in texts if len(text) >= _SHORTEST)]))

    def text(self, text: str) -> str:
        return mask_text(text, self.secrets) if self.secrets else text

    def reply(self, reply: Reply, secret_fields: Collection[str]) -> Reply:
        """A masked copy. Also marks in `reply` its secret headers, and the places where the API echoed a secret."""
        hidden = [name for name in reply.headers if name.lower() == "set-cookie" or is_secret_name(name, secret_fields)]
        self.add(reply.headers[name] for name in hidden)
        body = self._without_echoes(reply, self._without_issued(reply)) if reply.kind != "binary" else reply.body
        headers = {name: MASK if name in hidden else self.text(value) for name, value in reply.headers.items()}
        reply.secret_headers = [name for name, value in reply.headers.items() if headers[name] != value]
        return reply.model_copy(update={"body": body, "headers": headers})

    def _without_issued(self, reply: Reply) -> Any:
        self.add(follow_pointer(reply.body, pointer) for pointer in reply.secrets[:_SEARCHED])
        return mask_pointers(reply.body, reply.secrets)

    def _without_echoes(self, reply: Reply, body: Any) -> Any:
        whole = (body if isinstance(body, str) else jsontext.dumps(body)) if self.secrets else ""
        echoed = [secret for secret in self.secrets if mask_text(whole, [secret]) != whole]

        def masked(pointer: str, value: Any) -> Any:
            text = str(value)
            shown = mask_text(text, echoed) if isinstance(value, str) else MASK if text in echoed else text
            if shown == text:
                return value
            reply.secrets.append(pointer)
            return shown

        return _mapped(body, masked) if echoed else body


def _mapped(value: Any, change: Callable[[str, Any], Any], pointer: str = "") -> Any:
    """A copy of a JSON value with each scalar changed, given its pointer."""
    if isinstance(value, dict):
        return {key: _mapped(item, change, f"{pointer}/{escape_token(key)}") for key, item in value.items()}
    if isinstance(value, list):
        return [_mapped(item, change, f"{pointer}/{index}") for index, item in enumerate(value)]
    return change(pointer, value)
