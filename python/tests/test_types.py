import dataclasses
import datetime
import enum
import json
import subprocess
import sys
from collections.abc import Callable
from decimal import Decimal
from typing import Annotated, Literal

import pydantic
import pytest
from typing_extensions import TypedDict

import json_suture as js


class Unit(enum.Enum):
    CAT = "cat"
    CATEGORY = "category"


class Invoice(pydantic.BaseModel):
    number: str
    total: Decimal = Decimal(0)
    tags: list[str] = []


class Book(pydantic.BaseModel):
    title: str = pydantic.Field(alias="Title")
    unit: Unit
    kind: Literal["a", "ab"] | None = None
    day: datetime.date
    rows: list[Invoice]


@dataclasses.dataclass
class Point:
    label: str
    unit: Unit


class Row(TypedDict):
    label: str
    unit: Unit


ROWS = [{"number": f"A-{n}", "total": 125 * n, "tags": ["paid", "x"][:n]} for n in range(4)]
BOOK = {"Title": "On cats", "unit": "category", "kind": "ab", "day": "2026-03-01", "rows": ROWS}


def test_every_cut_gives_whole_rows_only():
    text, whole, lengths = json.dumps(ROWS), [Invoice(**row) for row in ROWS], set()
    for end in range(1, len(text) + 1):
        result = js.parse(text[:end], list[Invoice])
        assert result.value == whole[: text[:end].count("}")]
        assert result.is_whole == (end == len(text))
        lengths.add(len(result.value))
    assert lengths == {0, 1, 2, 3, 4}


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        (Point, "{label: 'p', unit: 'cat'}", Point("p", Unit.CAT)),
        (Row, '{"label":"p","unit":"cate', {"label": "p", "unit": Unit.CATEGORY}),
        (int | None, "null", None),
        (dict[str, tuple[int, int]], '{"a":[1,2],}', {"a": (1, 2)}),
        (Annotated[list[int], pydantic.Field(min_length=1), {}], "[1,2", [1]),
        (pydantic.TypeAdapter(set[int]), "```json\n[1]\n```", {1}),
        (list[int | Callable], "[1]", [1]),
    ],
)
def test_parse_takes_what_pydantic_does(kind, text, value):
    assert js.parse(text, kind).value == value


def test_parse_raises_where_no_valid_value_is_left():
    with pytest.raises(js.ValidationError, match="/number") as raised:
        js.parse('{"number":"A-', Invoice)
    assert isinstance(raised.value.__cause__, pydantic.ValidationError)
    assert raised.value.recovery.value == {"number": None}
    with pytest.raises(js.StatusError):
        js.parse("[1,2", list[int], require="repaired")
    with pytest.raises(js.RepairError):
        js.parse("no", list[int])


def test_types_are_schemas_everywhere():
    kind = list[Literal["on", "off"]]
    assert js.loads('["of', kind) == ["off"]
    assert js.check("[1]", kind).primary == "schema"
    assert js.recover('{"label":"p","unit":"cate', Point).arguments.unit is Unit.CATEGORY
    assert js.Schema([Point, Row, Invoice]).tools == ["Point", "Row", "Invoice"]
    live = js.Live(kind)
    live.feed('["x')
    assert live.violation.path == "/0"


def test_without_pydantic_only_types_are_refused():
    code = """if True:
        import sys
        sys.modules["pydantic"] = None
        import json_suture
        assert json_suture.loads('"o', {"enum": ["on"]}) == "on"
        json_suture.parse("[]", list[int])"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stderr.endswith("pip install pydantic\n")


def frames(kind, value):
    live = js.Live()
    yield live.partial(kind)
    for character in json.dumps(value):
        live.feed(character)
        yield live.partial(kind)


def test_a_partial_value_never_shows_half_of_anything_but_free_text():
    whole = Book(**BOOK)
    first, *books = frames(Book, BOOK)
    assert first is None and books[-1] == whole
    for book in books:
        assert whole.title.startswith(book.title or "")
        assert book.unit in (None, whole.unit) and book.kind in (None, "ab")
        assert book.day in (None, whole.day)
        for row, final in zip(book.rows or [], whole.rows, strict=False):
            assert final.number.startswith(row.number) and row.total in (0, final.total)
    assert {"On c", "On cats"} <= {book.title for book in books}
    assert {len(book.rows or []) for book in books} == {0, 1, 2, 3, 4}


def test_partial_values_of_other_types():
    value = {"label": "xy", "unit": "category"}
    assert {(one.label, one.unit) for one in list(frames(Point, value))[1:]} == {
        (None, None),
        ("", None),
        ("x", None),
        ("xy", None),
        ("xy", Unit.CATEGORY),
    }
    assert {"label": "x", "unit": None} in list(frames(Row, value))
    assert set(frames(Unit, "category")) == {None, Unit.CATEGORY}
    assert {tuple(one or ()) for one in frames(list[Unit], ["category"])} == {(), (Unit.CATEGORY,)}


def test_a_whole_value_that_is_invalid_raises():
    live = js.Live()
    live.feed('[{"total":1},{"nu')
    with pytest.raises(js.ValidationError, match="number"):
        live.partial(list[Invoice])


def test_patches_rebuild_the_value():
    live = js.Live()
    patches = live.feed_patches('{"a":"x') + live.feed_patches('y","b":[1]}')
    assert [(patch.op, patch.path, patch.value) for patch in patches] == [
        ("set", "", {}),
        ("set", "/a", ""),
        ("append", "/a", "x"),
        ("append", "/a", "y"),
        ("set", "/b", []),
        ("set", "/b/0", 1),
    ]
    assert live.value == {"a": "xy", "b": [1]}
