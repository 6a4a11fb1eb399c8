"""Any text gives a result or a clear error."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from support import run
from urbimetry.core.built_environment.classes import ClassMap, typed_classes
from urbimetry.core.built_environment.osm.tags import LAYERS, classify, tag_numbers, tag_rules
from urbimetry.core.errors import InputError
from urbimetry.core.progress import Progress

many = settings(max_examples=100)


def text_of(*words):
    """Mostly the parser's own words, which random text would never hit."""
    return st.lists(st.sampled_from(words) | st.text(max_size=3), max_size=6).map("".join)


@many
@given(text_of("a", "01", "1", ",", ";", '"', "\n", "\0", "²", "9" * 5000))
def test_a_list_of_classes(text):
    with suppress(InputError):
        assert set(typed_classes(text, ["a", "01", "b, c"])[0]) <= {"a", "01", "b, c"}


CELLS = st.sampled_from(["a", "B", "01", "1", "", "*", "type", "class"]) | st.text(max_size=2)


@many
@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), max_size=3))
def test_a_class_map(columns):
    types = ["a", "b", "01"]
    with suppress(InputError):
        names = ClassMap("map", columns).classes(types, "use", Progress())
        assert len(names) == 3
        assert set(names) <= {*types, *(cell for column in columns for cell in column)}


@many
@given(st.sampled_from(LAYERS) | st.text(), text_of("shop", ":"), text_of("*", "a", " ", ";"))
def test_a_row_of_the_tag_table(layer, key, values):
    with suppress(InputError):
        (rule,) = tag_rules(pd.DataFrame([[layer, key, values, "found"]]), "table")
        assert not set(rule.key) & set("\n,=[")
        tags = pa.table({rule.key: [rule.values[0], None]})
        assert classify(tags, [rule])["class"].to_dict() == {0: "found"}


@many
@given(text_of("1", "9" * 400, ".", ",", " ", "ft", "'", "-", "e", "٣"))
def test_a_number_in_a_tag(text):
    (number,) = tag_numbers(pa.chunked_array([[text]], pa.string()))
    assert np.isnan(number) or 0 <= number < np.inf


ELEMENTS = (
    '<node id="1" lat="0" lon="0"><tag k="shop" v="books"/></node>',
    '<node id="2" lat="91" lon="x"><tag k="railway" v="station"/></node>',
    '<node id="3" lat="0" lon="0.001" action="delete"/><node id="4" lat="0.001" lon="0"/>',
    '<way id="1"><nd ref="1"/><nd ref="4"/><nd ref="1"/><tag k="shop" v="mall"/></way>',
    '<way id="2"><nd ref="1"/><nd ref="4"/><tag k="highway" v="primary"/></way>',
    "<way ",
)


@settings(max_examples=10)
@given(body=text_of(*ELEMENTS))
def test_an_osm_file(body, tmp_path_factory):
    path = tmp_path_factory.mktemp("osm") / "town.osm"
    path.write_text(f'<osm version="0.6">{body}</osm>', encoding="utf-8")
    try:
        assert run("osmlayers", INPUT=path)["POIS"].isValid()
    except QgsProcessingException as error:
        assert str(error).startswith("'town.osm'")
