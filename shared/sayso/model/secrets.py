"""Secret values: which names mark one, and how one is masked and put back."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any
from urllib.parse import quote

from sayso.errors import StepError
from sayso.model import ids, jsontext
from sayso.model.changes import StepChange
from sayso.model.plans import Call, Proposal, digest_of
from sayso.model.replies import Reply
from sayso.model.steps import VALUE_FIELDS, AnyStep, Step, escape_token, follow_pointer, leaves, replace_at

MASK = "••••••"
# A shorter value is masked where it stands, but not searched for in text, where it would garble ordinary words.
_SHORTEST = 4
# Only a value this long is taken for the secret wherever it turns up in a plan. With a shorter one, the password
# "admin" would hide a role or a path from the approver.
_DISTINCTIVE = 8

_SECRET_NAME = re.compile(
    r"(.*_)?(pass(word|wd|phrase|code)?|pwd|pin|secret|token|credentials?|jwt|otp|cvv|cvc|authorization"
    r"|(api|private|secret|access|signing|encryption|license)_?key|secret_id)(_(value|hash|confirmation|[12]))?"
    r"|.*(password|apitoken|accesstoken)"
)
# Tokens that only mark a place in a list or a request.
_PLAIN_NAME = re.compile(r"(.*_)?(page|next|prev|previous|continuation|sync|cursor|paging|pagination|start)_token")
_TYPED_PASSWORD = re.compile(
    r'pass(?:word|phrase)"?(?: is| to|\s?[=:])?\s?'
    # In quotes, or else one word with a digit in it.
    r'(?:["“]([^"”\n]{1,200})["”]|(?<=[ =:])(?=\S{0,200}\d)([^\s"]{6,200}))',
    re.IGNORECASE,
)


def is_secret_name(name: str, secret_fields: Collection[str] = ()) -> bool:
    """`secret_fields` is the setting of that name under the API."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[^A-Za-z0-9]+", "_", name).strip("_").lower()
    listed = any(name.casefold() == field.casefold() for field in secret_fields)
    return listed or bool(_SECRET_NAME.fullmatch(words) and not _PLAIN_NAME.fullmatch(words))


def secret_values(calls: Iterable[Call]) -> list[str]:
    """The values to look for in text about these calls."""
    values = (value for call in calls if call.secrets for pointer, value in leaves(call) if pointer in call.secrets)
    texts = (str(value) for value in values if isinstance(value, str | int) and value != MASK)
    return [text for text in dict.fromkeys(texts) if len(text) >= _SHORTEST]


def distinctive(secrets: Iterable[str]) -> list[str]:
    return [secret for secret in secrets if len(secret) >= _DISTINCTIVE]


def with_secrets_marked(call: Call, secrets: Sequence[str]) -> Call:
    """The call with every value that holds a known secret counted as one, whatever its field is called."""
    known = distinctive(secrets)
    texts = ((pointer, value) for pointer, value in leaves(call) if isinstance(value, str)) if known else ()
    found = [pointer for pointer, value in texts if any(secret in value for secret in known)]
    return call.model_copy(update={"secrets": list(dict.fromkeys(call.secrets + found))}) if found else call


def typed_passwords(words: str) -> list[str]:
    """What plainly is a password in a person's words, known before any plan says so."""
    found = (quoted or bare.rstrip(".,") for quoted, bare in _TYPED_PASSWORD.findall(words))
    return [value for value in found if len(value) >= _SHORTEST and MASK not in value]


def mask_text(text: str, secrets: Iterable[str]) -> str:
    """Also finds a secret as JSON or a URL would spell it."""
    spellings = {form for secret in secrets for form in (secret, jsontext.dumps(secret)[1:-1], quote(secret, safe=""))}
    for spelling in sorted(spellings - {MASK}, key=len, reverse=True):
        text = MASK.join(part.replace(spelling, MASK) for part in text.split(MASK))
    return text


def mask_strings(value: Any, secrets: Sequence[str]) -> Any:
    """`mask_text` on every string of a JSON value."""
    return jsontext.map_scalars(value, lambda item: mask_text(item, secrets) if isinstance(item, str) else item)


def mask_pointers(document: Any, pointers: Iterable[str]) -> Any:
    """A copy with the mask at each pointer, made in one walk."""
    targets = set(pointers)
    parents = {pointer[:end] for pointer in targets for end, character in enumerate(pointer) if character == "/"}

    def copy(value: Any, pointer: str) -> Any:
        if pointer in targets:
            return MASK
        if pointer in parents and isinstance(value, dict):
            return {key: copy(item, f"{pointer}/{escape_token(key)}") for key, item in value.items()}
        if pointer in parents and isinstance(value, list):
            return [copy(item, f"{pointer}/{index}") for index, item in enumerate(value)]
        return value

    return copy(document, "")


def masked_call(call: Call, secrets: Sequence[str] = (), plan_id: str | None = None) -> Call:
    """The call as people are shown it. `secrets` are further values to keep out of the words about it."""
    secrets = [*secrets, *secret_values([call])]
    if not secrets and not call.secrets:
        return call
    values = mask_pointers(_values(call), call.secrets)
    target = call.target
    for pointer, value in leaves(call):
        if pointer in call.secrets and pointer.startswith(("/path_params/", "/query/")):
            target = re.sub(rf"(?<=[/=,]){re.escape(quote(str(value), safe=''))}(?=[/?&,.]|$)", MASK, target)
    return call.model_copy(
        update={
            **values,
            "target": target,
            "title": mask_text(call.title, distinctive(secrets)),
            "description": mask_text(call.description, secrets),
            "sources": {key: _masked_text(source, secrets, "note") for key, source in call.sources.items()},
            "masked_in": plan_id if call.secrets else None,
        }
    )


def masked(proposal: Proposal, secrets: Sequence[str] = ()) -> Proposal:
    """The proposal as people are shown it. Its digest is still that of the real values."""
    if not secrets and not any(call.secrets for call in proposal.steps):
        return proposal
    secrets = [*secrets, *secret_values(proposal.steps)]
    known = distinctive(secrets)
    return _masked_text(proposal, secrets, "goal").model_copy(
        update={
            "title": mask_text(proposal.title, known),
            "steps": [masked_call(call, secrets, proposal.plan_id) for call in proposal.steps],
            "left_out": mask_strings(proposal.left_out, secrets),
            "warnings": [_masked_text(warning, known, "text") for warning in proposal.warnings],
            "changes": [_masked_change(change, known) for change in proposal.changes],
        }
    )


def _masked_change(change: StepChange, secrets: Sequence[str]) -> StepChange:
    sides = ("before", "after", "before_text", "after_text")
    fields = [
        field.model_copy(update={side: mask_strings(getattr(field, side), secrets) for side in sides})
        for field in change.fields
    ]
    return _masked_text(change, secrets, "subject", "note").model_copy(update={"fields": fields})


def write_fingerprints(user: str, calls: Sequence[Call]) -> dict[int, str]:
    """By step number, a value that is equal for the same write of the same user. It tells nothing of a secret."""
    writes = ((number, masked_call(call)) for number, call in enumerate(calls, 1) if call.write)
    return {number: ids.derived(user, digest_of([call.model_copy(update={"criteria": []})])) for number, call in writes}


def masked_reply(reply: Reply) -> Reply:
    if not reply.secrets and not reply.secret_headers:
        return reply
    headers = {name: MASK if name in reply.secret_headers else value for name, value in reply.headers.items()}
    return reply.model_copy(update={"body": mask_pointers(reply.body, reply.secrets), "headers": headers})


def holds_mask(step: Step) -> bool:
    return any(isinstance(value, str) and MASK in value for _, value in leaves(step))


def unmasked(steps: Sequence[AnyStep], originals: Sequence[Call]) -> list[AnyStep]:
    """Steps that were copied from a masked proposal, with the real values of `originals` put back.

    Raises StepError if a mask stands for nothing, so that none is ever sent.
    """
    restored = list(steps)
    for index, step in enumerate(steps):
        for pointer, value in leaves(step):
            if isinstance(value, str) and MASK in value:
                real = _real_value(steps, index, pointer, originals) if value == MASK else None
                if real is None:
                    field = pointer[1:].replace("/", ".")
                    raise StepError(field, f"holds the mask {MASK}, not a value; give the value itself", index + 1)
                restored[index] = step.model_copy(update=replace_at(_values(restored[index]), pointer, real))
    return restored


def _real_value(steps: Sequence[Step], index: int, pointer: str, originals: Sequence[Call]) -> Any:
    """From the one original that the step can be a copy of. None if that is in doubt."""
    step = steps[index]
    alike = [call for call in originals if _same_operation(call, step) and pointer in call.secrets]
    equal = [call for call in alike if _values(masked_call(call)) == _values(step)]
    in_place = [call for call in alike if len(steps) == len(originals) and call is originals[index]]
    for candidates in (equal, in_place, alike):
        if len(candidates) == 1:
            return follow_pointer(_values(candidates[0]), pointer)
    return None


def _same_operation(call: Call, step: Step) -> bool:
    return (call.method, call.path) == (step.method, step.path) and step.api in (None, call.api)


def _values(step: Step) -> dict[str, Any]:
    return {name: getattr(step, name) for name in VALUE_FIELDS}


def _masked_text(record: jsontext.Model, secrets: Sequence[str], *names: str) -> jsontext.Model:
    return record.model_copy(update={name: mask_text(getattr(record, name), secrets) for name in names})
