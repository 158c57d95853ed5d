"""How likely it is that the values of an operation's best reading are all right, and that none is lacking."""

import math
from collections.abc import Sequence

from sayso.model import jsontext
from sayso_planner.builtin.rank.readings import Features, Fill, Found, Given, Option, Reading
from sayso_planner.builtin.rank.search import Search
from sayso_planner.builtin.rank.weights import add, weigh


def trust_in(search: Search, readings: Sequence[Reading]) -> float:
    """`readings` are of one operation, the best first."""
    return 1 / (1 + math.exp(-max(weigh(doubts(search, readings), search.weights.trust), -30)))


def doubts(search: Search, readings: Sequence[Reading]) -> Features:
    best = readings[0]
    weights = [math.exp(reading.score - best.score) for reading in readings]
    share = sum(weight for weight, each in zip(weights, readings, strict=True) if _alike(each, best)) / sum(weights)
    optional = [slot for slot in best.action.slots if slot not in best.fills and not slot.in_path]
    has_values = any(not slot.in_path for slot in best.fills)
    features: Features = {
        "base": 1,
        "reason": "reason" in search.part.zones and bool(optional) and not has_values,
        "share": share * 2 - 1,
        "unfilled": math.log1p(len(optional)) / 2 * bool(best.leftover or "reason" in search.part.zones),
        "empty-body": bool(optional and best.action.operation.body) and not has_values,
        "left:reason": min(best.features.get("left:reason", 0), 2) * bool(optional),
        "dangling": best.features.get("dangling", 0) * bool(optional),
    }
    zones = {hit.at: hit.zone for hit in search.words.hits(best.action)}
    for at in best.leftover:
        add(features, {f"left:{zones.get(at, 'other')}": 1 if optional else 0.25})
    head = search.part.head or 0
    features["left:modifier"] = any(head - 2 <= at < head for at in best.leftover) and bool(optional)
    spans = [
        each.fill.span
        for each in best.taken
        if isinstance(each.fill, Given) and each.fill.span and each.slot.role in ("name", "text")
    ]
    features["cuts-text"] = any(
        0 <= at - span.end <= 1 for span in spans if span.form != "quoted" for at in best.leftover
    )
    for option in best.taken:
        add(features, _of_option(option))
    return features


def _of_option(option: Option) -> Features:
    """A name that is looked up is checked by the lookup, and so is not in doubt here."""
    fill, features = option.fill, option.features
    if not isinstance(fill, Given):
        return {"name:optional": not option.slot.required}
    if not fill.span:
        return {"keyword": 1, "keyword:near": "flag:near" in features or "choice:near" in features}
    beside = not features.keys().isdisjoint(
        {"cue:before", "cue:link", "cue:linked", "cue:after", "cue:form", "cue:kind"}
    )
    return {
        "value:in-path" if option.slot.in_path else "value": 1,
        "value:uncued": not beside and not option.slot.required,
        "value:plain": fill.span.form in ("word", "words", "text") and not beside,
        "value:unnamed-slot": bool(features.get("slot:unsaid"))
        and not option.slot.required
        and "named" not in features,
        "value:borrowed": "borrowed:subject" in features or "borrowed:pronoun" in features,
        "value:nested": len(option.slot.place) > 3,
        "value:name-as-id": bool(features.get("opaque:not-id")),
    }


def _alike(one: Reading, other: Reading) -> bool:
    return one.fills.keys() == other.fills.keys() and all(_same(one.fills[s], other.fills[s]) for s in one.fills)


def _same(one: Fill, other: Fill) -> bool:
    if isinstance(one, Found) and isinstance(other, Found):
        return not (one.span and other.span) or bool(one.span.mask & other.span.mask)
    if isinstance(one, Given) and isinstance(other, Given):
        return jsontext.dumps(list(one.values)).lower() == jsontext.dumps(list(other.values)).lower()
    return type(one) is type(other)
