"""Says how far a reading agrees with a case's expected calls."""

import re
from functools import cache

from sayso.model.steps import VALUE_FIELDS, Step, leaves, pointer_to
from sayso_planner.builtin.draft import records
from sayso_planner.builtin.rank.readings import Found, Given
from sayso_planner.evaluation.cases import Expected
from sayso_planner.evaluation.matching import in_template_form

# Larger than any difference in score, so that a guided search keeps what agrees.
_STEER = 30


def _field(pointer):
    return re.sub(r"/\d+(?=/|$)", "", pointer)


def _text(value):
    return str(value).lower().replace("+00:00", "z").removesuffix(".0")


def _step(call):
    return Step(method=call.method, path=call.path, **{name: getattr(call, name) for name in VALUE_FIELDS})


def _rows(value):
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _rows(child)


class Labels:
    """`world` holds the calls that filled a real server, for cases that have no replies of their own.

    A case that is not `complete` gives a route, with the lookups and perhaps without the values.
    """

    def __init__(self, case, catalog, world=(), *, complete):
        ways = [[in_template_form(call, catalog) for call in calls] for calls in (case.expected, *case.also)]
        self.ways = [[call for call in calls if call] for calls in ways]
        self._request, self.complete = case.request.lower(), complete
        self._of_fill, self._match = cache(self._of_fill), cache(self._match)
        self._rows, self._world = (
            list(_rows(case.replies)),
            {
                value.lower()
                for row in _rows(list(world))
                for value in row.values()
                if isinstance(value, str) and not value.isdigit()
            },
        )
        answered = (in_template_form(Expected.model_validate(line), catalog) for line in case.replies)
        self._answered = {str(call) for call in answered}
        self._wanted = {}
        for call in (call for calls in self.ways for call in calls):
            wanted = self._wanted.setdefault(str(call), {})
            for pointer, value in leaves(_step(call)):
                wanted.setdefault(_field(pointer), set()).update({_text(value), *_text(value).split(",")})

    def routes_of(self, part, parts):
        """The operations that the part may mean."""
        found = set()
        for calls in self.ways:
            own = calls if self.complete else [call for call in calls if call.method != "GET"] or calls[-1:]
            if not self.complete and len(own) > parts:
                continue
            found |= (
                {str(own[part])}
                if len(own) == parts
                else set(map(str, own if parts > 1 or self.complete else own[-1:]))
            )
        return found

    def agreement(self, reading):
        own = sum(self._of_fill(reading.action, slot, fill) for slot, fill in reading.fills.items())
        lookups = {each.action for each in reading.walk()} - {reading.action}
        return own + sum(map(self._of_lookup, lookups))

    @property
    def is_one_write(self):
        return self.complete and len([call for call in self.ways[0] if call.method != "GET"]) == 1

    def is_whole(self, reading):
        """Whether no value is wrong, and none is lacking but those that a record would supply."""
        if any(self._of_fill(reading.action, slot, fill) < 0 for slot, fill in reading.fills.items()):
            return False
        filled = tuple(_field(pointer_to(slot.place)) for slot in reading.fills)
        kept = {_text(value) for row in self._rows for _, value in leaves(Step.model_construct(body=row))}
        calls = [call for calls in self.ways for call in calls if str(call) == reading.action.route]
        return any(
            all(_field(pointer).startswith(filled) or _text(value) in kept for pointer, value in leaves(_step(call)))
            for call in calls
        )

    def __call__(self, action, slot, fill):
        """As a search's guide."""
        lookups = {each.action for each in fill.lookup.walk()} if isinstance(fill, Found) and fill.lookup else ()
        return _STEER * (self._of_fill(action, slot, fill) + sum(map(self._of_lookup, lookups)))

    def _of_lookup(self, action):
        if not self.complete:
            return 0.5 if action.route in self._wanted else -0.125
        return -0.125 if self._answered and action.route not in self._answered else 0

    def _of_fill(self, action, slot, fill):
        stated = self._wanted.get(action.route, {})
        if isinstance(fill, Given) and isinstance(fill.values[0], dict):
            entries = fill.values[0].items()
            return 1 if all(_text(v) in stated.get(f"{slot.pointer}/{k}", ()) for k, v in entries) else -1
        if not (wanted := stated.get(_field(pointer_to(slot.place)))):
            return -1 if self.complete and not slot.required else 0
        if isinstance(fill, Given):
            return len(fill.values) if set(map(_text, fill.values)) <= wanted else -1
        if not isinstance(fill, Found) or not fill.span:
            return 0 if isinstance(fill, Found) else 1
        if fill.pick == "self":
            return -1 if any(value in self._request for value in wanted) else 1
        fits = [self._match(name, frozenset(wanted)) for name in fill.names]
        return sum(fits) if min(fits) > 0 else -1

    def _match(self, name, wanted):
        """How well the name picks out a record that has a wanted value."""
        if name.lower() in wanted:
            return 0.875
        if rows := [row for row in self._rows if any(_text(value) in wanted for value in row.values())]:
            return {"exact": 0.875, "words": 0.5}.get(records.named(rows, name)[1], -1)
        return 0.875 if name.lower() in self._world and not wanted & self._world - {name.lower()} else -1
