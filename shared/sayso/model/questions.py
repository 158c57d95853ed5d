"""What Sayso asks when it cannot plan, in a shape that a client can draw as choices and a form."""

from pydantic import BaseModel, ConfigDict, Field, field_validator

from sayso.model.jsontext import JsonObject, JsonValue
from sayso.model.steps import check_json


class Choice(BaseModel):
    """An operation, or a record to use it on."""

    text: str
    api: str
    method: str
    path: str


class QuestionField(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    pointer: str = Field(description="A JSON Pointer into the step, such as `/body/name`.")
    json_schema: JsonObject = Field(alias="schema")
    value: JsonValue = Field(None, description="What was found in the request, or null.")
    required: bool = False


class Question(BaseModel):
    text: str = Field(description="The question alone, in plain text.")
    choices: list[Choice] = Field(default_factory=list, description="Numbered from 1, as in the reply.")
    fields: list[QuestionField] = Field(default_factory=list)


class Answer(BaseModel):
    """An answer from a form."""

    choice: int | None = Field(None, ge=1, description="The number of one of the question's `choices`.")
    values: JsonObject = Field(default_factory=dict, description="By the `pointer` of each of its `fields`.")

    @field_validator("values")
    @classmethod
    def _plain_json(cls, values: JsonObject) -> JsonObject:
        check_json(values)
        return values
