"""A type's objects have only their fields, and a bare schema's may have more."""

import pickle
from dataclasses import dataclass
from typing import Any

import pytest
from pydantic import BaseModel, TypeAdapter

import json_suture

CUT = '{"to":"ada"'


class Model(BaseModel):
    to: str


class Extensible(BaseModel, extra="allow"):
    to: str


@dataclass
class Plain:
    to: str


@pytest.mark.parametrize(
    ("schema", "status"),
    [
        (Model, "repaired"),
        (Plain, "repaired"),
        (TypeAdapter(Model), "repaired"),
        ([Model], "repaired"),
        (Extensible, "partial"),
        (Model.model_json_schema(), "partial"),
        (Any, "partial"),
    ],
)
def test_only_a_type_is_closed(schema: Any, status: str) -> None:
    assert json_suture.repair(CUT, schema).status == status
    copy = pickle.loads(pickle.dumps(json_suture.Schema(schema)))
    assert json_suture.repair(CUT, copy).status == status
