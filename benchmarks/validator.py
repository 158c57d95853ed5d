"""How many right plans the validator lets through, and how many spoilt ones it refuses.

`python -m benchmarks.validator [--misses] [NAME ...]`. A right plan is a corpus case's expected calls, proposed as a
model's, with the case's replies as lookups. NAME and `--misses` are as in `benchmarks.unseen`.
"""

import argparse
import re
from collections import Counter

from benchmarks.unseen import case_files, config_for
from sayso.contracts.planning import Ask, Draft
from sayso.errors import StepError
from sayso.model.steps import VALUE_FIELDS, PlannedStep, follow_pointer, leaves, replace_at
from sayso.openapi import load_catalog
from sayso_planner.evaluation import read_cases
from sayso_planner.interface import Lookup
from sayso_planner.validator import validate
from sayso_planner.validator.fields import field_at


def with_defaults(call, defaults, catalog):
    """The corpus leaves out the parameters that an operator configures once."""
    step = PlannedStep(**call.model_dump() | {"api": "api"})
    for parameter in catalog.find(step).parameters:
        if parameter.required and parameter.name in defaults:
            place = {"path": step.path_params, "query": step.query, "header": step.headers}[parameter.location]
            place.setdefault(parameter.name, defaults[parameter.name])
    return step


def lookups_of(case, steps):
    """A read of one thing is taken to be of the thing that the plan writes to."""
    ids = {name: value for step in steps for name, value in step.path_params.items()}
    lookups = []
    for line, reply in case.replies.items():
        method, path = line.split(maxsplit=1)
        own = {name: value for name, value in ids.items() if f"{{{name}}}" in path}
        lookups.append(Lookup(PlannedStep(api="api", method=method, path=path, path_params=own), 1, reply))
    return lookups


def invented_ids(steps, catalog):
    """Each id in turn, with its characters shifted so that it keeps its form."""
    shift = str.maketrans("0123456789abcdef", "7384951626cdefab")
    for at, step in enumerate(steps):
        for pointer, value in leaves(step):
            field = field_at(catalog.find(step), pointer)
            if field.identifies and type(value) in (str, int) and re.search(r"\d", str(value)):
                other = type(value)(str(value).translate(shift))
                yield with_step(steps, at, replace_at(step.model_dump(), pointer, other))


def dropped_values(steps, request):
    """Each number, date or quoted text of the request in turn, where the step has it just once."""
    for at, step in enumerate(steps):
        values = [value for each in steps for _, value in leaves(each)]
        for pointer, value in leaves(step):
            source = step.sources.get(pointer)
            given = source and source.kind in ("request", "computed") and values.count(value) == 1
            if given and (re.match(r"\d", str(value)) or f'"{value}"' in request) and "path_params" not in pointer:
                fields = step.model_dump()
                holder, _, key = pointer.rpartition("/")
                container = follow_pointer(fields, holder)
                del container[int(key) if isinstance(container, list) else key]
                yield with_step(steps, at, fields)


def dropped_actions(steps):
    return [steps[:at] + steps[at + 1 :] for at in range(len(steps))] if len(steps) > 1 else []


def with_step(steps, at, fields):
    return [*steps[:at], PlannedStep(**fields), *steps[at + 1 :]]


def fits(steps, catalog):
    try:
        return bool(catalog.check(steps))
    except StepError:
        return False


def try_api(path):
    """Gives (what was tried, whether the validator was right, the case, its refusal or the plan)."""
    cases = [case for case in read_cases(path) if case.expected]
    config = cases[0].configured(config_for(path.stem))
    catalog = load_catalog(config)
    for case in cases:
        steps = [with_defaults(call, case.defaults, catalog) for call in case.expected]
        ask, lookups = Ask(message=case.request, now=case.now), lookups_of(case, steps)

        def verdict(plan, ask=ask, lookups=lookups):
            try:
                return validate(Draft(kind="plan", steps=plan, by_model=True), ask, lookups, catalog, config)
            except StepError as error:
                return error

        right = verdict(steps)
        yield "right plans let through", isinstance(right, Draft), case, right
        if fits(steps, catalog):
            yield "...that fit the schema", isinstance(right, Draft), case, right
        if isinstance(right, Draft) and any(catalog.find(step).write for step in steps):
            spoilt = {
                "invented ids refused": invented_ids(right.steps, catalog),
                "dropped values refused": dropped_values(right.steps, case.request),
                "dropped calls refused": dropped_actions(right.steps),
            }
            # A plan that breaks the document's schema is refused in any case, so it would flatter the figure.
            for kind, plan in ((name, each) for name in spoilt for each in spoilt[name] if fits(each, catalog)):
                shown = [step.model_dump(include={"path", *VALUE_FIELDS}, exclude_defaults=True) for step in plan]
                yield kind, isinstance(verdict(plan), StepError), case, shown


def main(names, misses):
    for split in ("tuning", "held-out"):
        tried, right = Counter(), Counter()
        for path in case_files(split):
            if not names or any(name in f"{split}/{path.stem}" for name in names):
                for kind, correct, case, detail in try_api(path):
                    tried[kind] += 1
                    right[kind] += correct
                    if misses and split == "tuning" and not correct and kind[0] != ".":
                        print(f"  {kind}: {case.request}\n    {str(detail)[:300]}", flush=True)
        for kind, count in tried.items():
            print(f"{split:10}{kind:26}{right[kind]} of {count} ({right[kind] / count:.1%})", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--misses", action="store_true", help="list each tuning plan that was misjudged")
    arguments = parser.parse_args()
    main(arguments.names, arguments.misses)
