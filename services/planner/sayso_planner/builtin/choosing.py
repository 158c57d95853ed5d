"""Ranks the readings of each clause of a request."""

import math
from dataclasses import dataclass

from sayso_planner.builtin import weights
from sayso_planner.builtin.actions import Action
from sayso_planner.builtin.clauses import Clause, sharing, split
from sayso_planner.builtin.filling import Filler
from sayso_planner.builtin.fitting import asks_for, explained_by, unsaid, verb_fit
from sayso_planner.builtin.index import Index
from sayso_planner.builtin.judging import reading_of
from sayso_planner.builtin.mentions import mentions_in
from sayso_planner.builtin.readings import Reading, Support
from sayso_planner.builtin.scene import Scene
from sayso_planner.builtin.tokens import MOST_TOKENS, tokenize


class TooLongError(Exception):
    pass


@dataclass(frozen=True)
class Part:
    """One thing that the request asks for."""

    text: str
    # Where it ends in the request.
    end: int
    clause: Clause
    # The best first, and one for each route.
    readings: list[Reading]

    @property
    def is_request(self) -> bool:
        return self.clause.negated or (bool(self.readings) and (self.clause.verb is not None or self.clause.question))

    @property
    def is_whole(self) -> bool:
        return bool(self.readings) and self.readings[0].is_whole


def understand(index: Index, request: str, context: str = "", pins: dict[str, str] | None = None) -> list[Part]:
    """`context` is an earlier request, which "it" and "there" may refer to."""
    text = f"{request}\n{context}"
    tokens = tokenize(text, index.vocabulary)
    count = sum(token.start < len(request) for token in tokens)
    if count > MOST_TOKENS:
        raise TooLongError
    clauses = split(tokens, range(count), index.vocabulary)
    background = split(tokens, range(count, len(tokens)), index.vocabulary)
    for place in reversed(range(len(clauses) - 1)):
        if _needs_an_object(index, Scene(tokens, clauses[place], [], index.vocabulary, {})):
            clauses[place] = sharing(clauses[place], clauses[place + 1], tokens)
    mentions = {clause: mentions_in(clause, tokens, text) for clause in (*clauses, *background)}
    for clause in clauses:
        named = [mention for mention in mentions_in(Clause(clause.name), tokens, text) if mention.named]
        mentions[clause] += sorted(named, key=lambda mention: -len(mention.span))[:1]
    parts: list[Part] = []
    for place, clause in enumerate(clauses):
        scene = Scene(tokens, clause, mentions[clause], index.vocabulary, pins or {})
        others = [*reversed(clauses[:place]), *clauses[place + 1 :], *reversed(background)]
        borrowed = [
            mention
            for other in others[:4]
            for mention in mentions[other]
            if mention.cost < weights.KNOWN_AS_VALUE
            # A later clause lends its place ("in ..."), but not its object.
            and (other not in clauses[place + 1 :] or mention.preposition or mention.is_pair)
        ]
        earlier = [part.readings[0].node for part in parts if part.readings]
        readings = (
            [] if clause.negated or not scene.places else _rank(index, scene, Filler(index, scene, earlier, borrowed))
        )
        end = max((tokens[at].end for at in clause.span if tokens[at].form != "mark"), default=0)
        if scene.places:
            parts.append(Part(request[tokens[scene.places[0]].start : end], end, clause, readings))
    return parts


def _needs_an_object(index: Index, scene: Scene) -> bool:
    """Whether the clause is a lone verb that is no request by itself, as "close" is and "pause" may not be."""
    if scene.places != [scene.clause.verb] or not scene.clause.changes or scene.clause.negated or scene.refers_back:
        return False
    readings = _rank(index, scene, Filler(index, scene, [], []))
    return not (readings and readings[0].is_whole and not readings[0].node.fills)


def _rank(index: Index, scene: Scene, filler: Filler) -> list[Reading]:
    readings: list[Reading] = []
    floor = -math.inf
    for promise, action, base in _candidates(index, scene):
        if promise < floor:
            break
        found = [reading for option in filler.goal(action, base) if (reading := reading_of(scene, action, option))]
        settled = action.operation.write and any(reading.is_whole and reading.is_complete for reading in found)
        floor = max(floor, promise - (weights.SETTLED_GAP if settled else weights.GOAL_GAP))
        readings += found
    best: dict[tuple[str, ...], Reading] = {}
    for reading in sorted(readings, key=lambda reading: -reading.score):
        best.setdefault(tuple(node.action.key for node in reading.node.walk()), reading)
    return list(best.values())


def _candidates(index: Index, scene: Scene) -> list[tuple[float, Action, Support]]:
    """The operations that are worth filling in, by their words alone."""
    verb = scene.clause.verb
    senses = {sense for place in scene.places for sense in scene.tokens[place].senses}
    pair = any(mention.is_pair for mention in scene.mentions)
    ranked = []
    for action in index.actions:
        if (fit := verb_fit(scene, action)) is None:
            continue
        base = explained_by(scene, action)
        if verb is not None:
            # "Recommend" asks for any read, but above all for one of that name.
            particular = not action.operation.write and base.credit.get(verb, 0) == 1
            base = Support(credit={**base.credit, verb: fit}, bonus=weights.ASKED_FOR * particular)
        promise = scene.score(base) - unsaid(scene, action, base)
        promise += sum(
            scene.tokens[place].worth * (1 - base.credit.get(place, 0))
            for place in scene.said(senses & action.field_words)
        )
        promise += 0 if action.operation.write else 2 * asks_for(scene, action, set())
        promise += weights.FITTING_FORM * (pair and any(slot.partner for slot in action.slots))
        ranked.append((promise - sum(slot.required for slot in action.slots) / 20, action, base))
    ranked.sort(key=lambda entry: -entry[0])
    return ranked[: weights.GOALS]
