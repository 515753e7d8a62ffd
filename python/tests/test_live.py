import functools
import json
import operator

import pytest

import json_suture as js


def test_objects_are_updated_in_place():
    live = js.Live()
    live.feed('{"rows":[{"note":"see y')
    root = live.value
    row = root["rows"][0]
    live.feed('ou"},{"cents":12')
    assert live.value is root and root["rows"][0] is row
    assert root == {"rows": [{"note": "see you"}, {}]}
    assert live.is_complete("/rows/0") and not live.is_complete("/rows")
    assert live.finish().unknown[0].path == "/rows/1/cents"
    assert live.value is root and root["rows"][1] == {"cents": None}
    with pytest.raises(ValueError, match="finished"):
        live.feed("5")


@pytest.mark.parametrize("size", [1, 4, 1000])
def test_any_chunking_gives_the_value(size):
    value = {"a": [[], {"": [10**30, 0.5, None]}], "b": "é\n😀 word" * 900, "c": ["x" * 5000, True]}
    text, live = json.dumps(value, ensure_ascii=False).encode(), js.Live()
    for at in range(0, len(text), size):
        live.feed(text[at : at + size])
    assert live.value == value


def test_a_string_that_the_caller_holds_does_not_change():
    live, held = js.Live(), []
    live.feed('"')
    for piece in "xé😀" * 300:
        live.feed(piece)
        held.append(live.value)
    assert held == [("xé😀" * 300)[:end] for end in range(1, 901)]


@pytest.mark.parametrize("path", [[], ["a"], ["a", 0]])
def test_any_container_that_is_held_shows_its_string_grow(path):
    live = js.Live()
    live.feed('{"a":[{"b":"x')
    held = functools.reduce(operator.getitem, path, live.value)
    for count in range(2, 9):
        live.feed("x")
        assert functools.reduce(operator.getitem, ["a", 0, "b"][len(path) :], held) == "x" * count


@pytest.mark.parametrize("every", [1, 2, 7])
def test_the_value_is_up_to_date_whenever_it_is_read(every):
    text, live = '{"a":"one two three","b":["four five",{"c":"six"}],"d":"seven"}', js.Live()
    for end, character in enumerate(text, 1):
        live.feed(character)
        if end % every == 0:
            whole = js.Live()
            whole.feed(text[:end])
            assert live.value == whole.value
    assert live.value == json.loads(text)


def test_sloppy_text_ends_as_repair_does(corpus):
    for path in (corpus / "repairs").glob("*.txt"):
        live = js.Live()
        for byte in path.read_bytes():
            live.feed(bytes([byte]))
        assert live.finish().value == live.value == js.repair(path.read_bytes()).value


def test_a_surrogate_pair_is_rejoined():
    live = js.Live()
    live.feed('["\ud83d')
    live.feed('\ude00"]')
    assert live.value == ["😀"]


def test_a_violation():
    live = js.Live({"properties": {"unit": {"enum": ["celsius"]}}})
    live.feed('{"unit":"ce')
    assert live.violation is None
    live.feed("n")
    assert (live.violation.path, live.violation.offset) == ("/unit", 11)
