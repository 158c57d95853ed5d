"""How a body is held to its schema."""

import jsonschema_rs
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sayso.errors import StepError
from sayso.model.steps import Step
from tests.catalog.support import INTEGER, STRING, catalog_of, checked, openapi, ref, refusal, with_body

NAMED = {
    "Id": INTEGER,
    "Small": ref("Id") | {"maximum": 3},
    "Stored": {"properties": {"id": INTEGER | {"readOnly": True}}},
    "Shape": {"oneOf": [ref("Circle"), ref("Square")]},
    "Circle": {"allOf": [ref("Shape"), {"properties": {"kind": {"const": "circle"}}, "required": ["radius"]}]},
    "Square": {"allOf": [ref("Shape"), {"properties": {"kind": {"const": "square"}}, "required": ["side"]}]},
}
REFERENCE = {"$step": 1}


def catalog_for(folder, schema, version="3.1.0", schemas=NAMED):
    paths = {"/a": {"get": {}, "post": with_body({"properties": {"v": schema}})}}
    return catalog_of(folder, openapi(paths, version, schemas))


@pytest.mark.parametrize(
    ("schema", "good", "bad", "said"),
    [
        (INTEGER | {"maximum": 2**63 - 1}, 2**63 - 1, 2**63, "at most 9223372036854775807"),
        (INTEGER | {"maximum": 10**30}, 10**30, 10**30 + 1, "at most"),
        ({"enum": [2**64 + 1]}, 2**64 + 1, 2**64, "one of"),
        ({"enum": [1]}, 1, True, "one of 1, not true"),
        ({"enum": ["open", "closed"]}, "open", "Closed", 'did you mean "closed"?'),
        (STRING | {"enum": [1, True]}, "true", "2", "one of"),
        (INTEGER | {"enum": ["01"]}, 1, 2, "one of"),
        ({"minimum": "0", "exclusiveMinimum": True}, 0.5, 0, "more than 0"),
        ({"multipleOf": 0.01}, 19.99, 0.001, "multiple of"),
        (STRING | {"nullable": True, "enum": ["a"]}, None, "b", "one of"),
        (STRING | {"x-nullable": "true"}, None, 1, "a string"),
        ({"type": ["string", None]}, None, 1, "a string or null"),
        (STRING | {"format": "int-or-string"}, 1, [], "an integer or a string"),
        (STRING | {"pattern": "(", "minLength": -1, "maxLength": 1, "required": True}, "é", "ab", "at most 1"),
        ({"pattern": "^(?!x)[a-z]+$"}, "ax", "xa", "pattern"),
        ({"pattern": "^(a+)+$"}, "aa", "a" * 5000 + "!", "pattern"),
        ({"allOf": [ref("Stored"), {"required": ["id", "a"]}]}, {"a": 1}, {}, "v.a: is required"),
        (ref("Small") | {"description": "x"}, 3, 4, "at most 3"),
        (ref("Small"), 3, "3", "an integer"),
        (ref("Shape"), {"kind": "square", "side": 1}, {"kind": "square"}, "v.side: is required"),
        ({"oneOf": [INTEGER, {"type": "number"}]}, 1, "1", "an integer or a number"),
        ({"oneOf": [{"const": 1}, {"const": 2}]}, 2, 3, "one of 1, 2"),
        ({"properties": {"size": {}}, "additionalProperties": False}, {"size": 1}, {"sise": 1}, "did you mean size?"),
        ({"allOf": [ref("Stored")], "unevaluatedProperties": False}, {"id": 1}, {"x": 1}, "v.x: is not a field"),
        ({"patternProperties": {"^n": INTEGER}, "additionalProperties": STRING}, {"n": 1, "s": ""}, {"s": 1}, "v.s"),
        ({"propertyNames": {"maxLength": 1}}, {"a": 1}, {"ab": 1}, "v.ab: is not a name"),
        ({"properties": {"$ref": STRING}}, {"$ref": "a"}, {"$ref": 1}, "v.$ref"),
        ({"dependentRequired": {"a": ["b"]}}, {"b": 1}, {"a": 1}, "v.b: is required"),
        ({"if": {"required": ["a"]}, "then": {"required": ["b"]}}, {}, {"a": 1}, "v.b: is required"),
        ({"prefixItems": [STRING], "items": False}, ["a"], ["a", 1], "v.1: is not allowed"),
        ({"uniqueItems": True, "contains": STRING}, ["a", 1], [1], "lacks an item"),
    ],
)
def test_keywords(tmp_path, schema, good, bad, said):
    catalog = catalog_for(tmp_path, schema)
    assert checked(catalog, "POST", "/a", body={"v": good}).body == {"v": good}
    assert said in refusal(catalog, "POST", "/a", body={"v": bad})


def test_constraints_beside_a_ref_count_only_from_3_1(tmp_path):
    assert checked(catalog_for(tmp_path, ref("Small"), "3.0.3"), "POST", "/a", body={"v": 4}).body == {"v": 4}


def test_a_pattern_that_backtracks_without_end_is_left_to_the_api(tmp_path):
    catalog = catalog_for(tmp_path, {"pattern": r"^(a|a?\b?)+\1(?=c)$"})
    for length in (900, 90_000):
        assert checked(catalog, "POST", "/a", body={"v": "a" * length}).write


def test_schemas_that_double_at_every_level(tmp_path):
    schemas = {f"S{n}": {"anyOf": [{"allOf": [ref(f"S{n + 1}")]}, ref(f"S{n + 1}")]} for n in range(60)} | {
        "S60": STRING
    }
    assert "must be a string" in refusal(catalog_for(tmp_path, ref("S0"), schemas=schemas), "POST", "/a", body={"v": 1})


def test_a_schema_too_deep_to_walk_is_a_refusal(tmp_path):
    schemas = {f"S{n}": {"allOf": [ref(f"S{n + 1}")]} for n in range(5000)} | {"S5000": STRING}
    assert "too involved" in refusal(catalog_for(tmp_path, ref("S0"), schemas=schemas), "POST", "/a", body={"v": 1})


def test_a_reference_excuses_only_itself(tmp_path):
    item = {"properties": {"n": INTEGER}, "required": ["n"], "not": {"properties": {"n": {"const": 0}}}}
    catalog = catalog_for(tmp_path, {"anyOf": [STRING, {"type": "array", "items": item, "maxItems": 2}]})

    def check(value):
        return catalog.check([Step(method="GET", path="/a"), Step(method="POST", path="/a", body={"v": value})])[1]

    assert check([REFERENCE, {"n": REFERENCE}]).body == {"v": [REFERENCE, {"n": REFERENCE}]}
    for value, said in (([REFERENCE, {"n": "x"}], "v.1.n"), ([REFERENCE] * 3, "at most 2")):
        with pytest.raises(StepError, match=said):
            check(value)


NAMES = st.sampled_from("ab")
SCALARS = st.sampled_from([None, True, 0, 1, 2.5, "", "a"])
VALUES = st.recursive(SCALARS, lambda v: st.lists(v, max_size=2) | st.dictionaries(NAMES, v), max_leaves=4)
LEAVES = st.fixed_dictionaries(
    {},
    optional={
        "type": st.sampled_from(["object", "array", ["string", "null"], ["integer", "object", "array"], "number"]),
        "required": st.lists(NAMES, unique=True),
        "minimum": st.just(1),
        "maxItems": st.just(1),
    },
)


def composed(inner):
    several = st.lists(inner, min_size=1, max_size=2)
    single = ("items", "not", "if", "then", "else", "contains", "additionalProperties")
    parts = dict.fromkeys(single, inner | st.booleans()) | {"allOf": several, "anyOf": several, "prefixItems": several}
    parts |= dict.fromkeys(("properties", "patternProperties", "dependentSchemas"), st.dictionaries(NAMES, inner))
    return st.lists(st.one_of([st.tuples(st.just(key), part) for key, part in parts.items()]), max_size=3).map(dict)


@settings(derandomize=True, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck))
@given(st.recursive(LEAVES, composed, max_leaves=6), st.lists(VALUES, min_size=4, max_size=4))
def test_verdicts_agree_with_a_json_schema_validator(tmp_path, schema, values):
    catalog, reference = catalog_for(tmp_path, schema), jsonschema_rs.Draft202012Validator(schema)
    for value in values:
        if reference.is_valid(value):
            checked(catalog, "POST", "/a", body={"v": value})
        else:
            assert refusal(catalog, "POST", "/a", body={"v": value}).startswith("body.v")
