"""Tables as people and spreadsheets save them."""

import zipfile

import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from osgeo import gdal
from qgis.core import QgsFeatureRequest, QgsProcessingException, QgsVectorLayer

from support import frame, layer, run
from support.probe import copy
from urbimetry.core.errors import InputError
from urbimetry.core.progress import Progress
from urbimetry.core.tables.files import delimited
from urbimetry.core.tables.files.delimited import find_layout, read_delimited
from urbimetry.layers.reading import text_file


def saved(tmp_path, text, ending):
    """As a CSV, or as the workbook that a spreadsheet makes of it."""
    path = tmp_path / "a.csv"
    path.write_text(text, encoding="utf-8")
    if ending == "csv":
        return path
    rows = "".join(
        f'<row r="{number}">'
        + "".join(_cell(f"{'ABCD'[n]}{number}", cell) for n, cell in enumerate(line.split(";")))
        + "</row>"
        for number, line in enumerate(text.splitlines(), 1)
    )
    sheet = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    return _workbook(tmp_path, "xl/worksheets/sheet1.xml", lambda _: sheet.encode())


def _cell(place, text):
    if text.replace(".", "", 1).isdigit():
        return f'<c r="{place}"><v>{text}</v></c>'
    text = text.removeprefix("'")
    return f'<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>' if text else ""


def _workbook(tmp_path, member, change):
    """That of `a.csv`, with one of its parts changed."""
    with gdal.ExceptionMgr():
        gdal.VectorTranslate(str(tmp_path / "b.xlsx"), str(tmp_path / "a.csv")).Close()
    with (
        zipfile.ZipFile(tmp_path / "b.xlsx") as old,
        zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return tmp_path / "a.xlsx"


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("text", "field"),
    [
        ("Survey of 2024;;\n;;\nname;a;b\né;1;2.5\nx;3;4.5\n", "b"),
        ("Survey of 2024;;\n;;\nname;a;b\né;1;2.5\nx;3;4.5\n", 2),
        ("name;a;b\n;km;(min)\né;1;2.5\nx;3;4.5\n", "b"),
        ("é;1;2.5\nx;3;4.5\n", 2),
        ("name;a;b\né;1;2.5\n;;\nx;3;4.5\nTotal;4;7\n\nSource: our survey\n", "b"),
    ],
    ids=["title", "title, field by place", "units", "no header", "total and note"],
)
def test_only_the_rows_of_data_are_read(tmp_path, text, field, ending):
    path = saved(tmp_path, text, ending)
    field = field if field == "b" else QgsVectorLayer(str(path)).fields().names()[field]
    assert frame(copy(path, FIELDS=[field])).total.tolist() == [2.5, 4.5]


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_point_that_could_mark_thousands_names_the_parameter_that_settles_it(tmp_path, ending):
    path = saved(
        tmp_path, "name;a\nx;'2.300\ny;950\n".replace("'", "'" * (ending == "xlsx")), ending
    )
    with pytest.raises(QgsProcessingException, match="'2.300' the point.*DECIMAL_MARK"):
        copy(path, FIELDS=["a"])
    assert frame(copy(path, FIELDS=["a"], DECIMAL_MARK=2)).total.tolist() == [2300, 950]
    assert frame(copy(path, FIELDS=["a"], DECIMAL_MARK=1)).total.tolist() == [2.3, 950]


def test_dates_of_a_workbook_that_counts_from_1904_are_refused(tmp_path):
    saved(tmp_path, "card,time\n1,2024-03-14 08:00\n", "csv")
    setting = b'<workbookPr date1904="1"/><sheets>'
    path = _workbook(tmp_path, "xl/workbook.xml", lambda xml: xml.replace(b"<sheets>", setting))
    with pytest.raises(QgsProcessingException, match="1904 date system"):
        run("findcommuters", INPUT=path, CARD_FIELD="card", TIME_FIELD="time")


@pytest.mark.parametrize(
    "rows",
    [
        "7,1.5,50,2024-03-26 08:15:30,2024-03-26,é,true\n8,2,51,,,,false\n",
        "7,1.5,50,2024-03-26T08:15:30+08:00,2024-03-26, a ,yes\n8,,,,,b,no\n9,x,1,,,c,no\n",
    ],
    ids=["in bulk", "only by QGIS"],
)
def test_a_delimited_text_layer_gives_what_qgis_shows(tmp_path, rows):
    path = saved(tmp_path, f"id,x,y,at,day,name,ok\n{rows}", "csv")
    source = QgsVectorLayer(
        f"{path.as_uri()}?xField=x&yField=y&crs=EPSG:4326", "a", "delimitedtext"
    )
    by_feature = source.materialize(QgsFeatureRequest())
    pd.testing.assert_frame_equal(frame(copy(source)), frame(copy(by_feature)))


def test_a_total_under_a_large_file_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_SPREADSHEET_BYTES", 0)
    path = saved(tmp_path, "name,a\n" + "x,1\n" * 3000 + "Total,3000\n,\n", "csv")
    assert len(read_delimited(path, find_layout(path, ["a"]), ["a"], Progress())) == 3000


def test_utc_times_with_no_place_name_the_parameter_that_makes_them_local():
    taps = {"INPUT": layer({"card": [1], "time": [1711411200]}), "CARD_FIELD": "card"}
    with pytest.raises(QgsProcessingException, match="in UTC.*TIME_ZONE"):
        run("findcommuters", **taps, TIME_FIELD="time")
    found = run("findcommuters", **taps, TIME_FIELD="time", TIME_ZONE="Asia/Shanghai")
    assert frame(found["OUTPUT"]).taps[0] == 1


def test_text_past_the_limit_is_refused_before_it_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(text_file, "MOST_BYTES", 5)
    with pytest.raises(QgsProcessingException, match="GB of text; the limit"):
        copy(saved(tmp_path, "a,b\n1,2\n", "csv"))


@pytest.mark.parametrize(
    "text",
    [
        "name,a,b\né,1.5,2\nx,1000.25,3\n",
        "\ufeffname;a;b\r\né;1,5;2\r\nx;1.000,25;3\r\n",
        "name\t A \tB\né\t1.5\t2\n\nx\t1000.25\t3\n\t\t\n",
        "Survey of 2024\n\nname;a;b\né;1,5;2\nx;1000,25;3\n",
        'Survey,,\n,,\nname,a,b\né,1.5,2\n,,\nx,"1,000.25",3\n',
        "name,a,b\né,1.5,2\nx,1000.25,3\n\nTotal,1001.75,5\n",
        "sep=;\nname;a;b\né;1.5;2\n  \nx;1000.25;3",
    ],
)
def test_a_csv_as_people_save_it_gives_the_clean_result(tmp_path, text):
    (tmp_path / "a.csv").write_text(text, encoding="utf-8", newline="")
    result = frame(copy(tmp_path / "a.csv", FIELDS=["a", "b"]))
    assert result[["name", "total"]].to_numpy().tolist() == [["é", 3.5], ["x", 1003.25]]


def test_quoted_decimal_commas_are_never_taken_for_thousands(tmp_path):
    (tmp_path / "a.csv").write_text('a,b\n"1,5","1,234"\n')
    with pytest.raises(QgsProcessingException, match="DECIMAL_MARK"):
        copy(tmp_path / "a.csv", FIELDS=["b"])
    assert frame(copy(tmp_path / "a.csv", FIELDS=["b"], DECIMAL_MARK=2)).total[0] == 1.234


def test_a_csv_that_cannot_be_read_says_why(tmp_path):
    (tmp_path / "long.csv").write_text("a,b\n1,2\n3,4\n1,2,3\n")
    with pytest.raises(QgsProcessingException, match="Line 4 of 'long.csv' has more values"):
        copy(tmp_path / "long.csv", FIELDS=["a"])


def test_the_encoding_chosen_for_a_layer_is_used(tmp_path):
    (tmp_path / "old.csv").write_bytes("方式,b\n1,2\n".encode("gbk"))
    chosen = QgsVectorLayer(str(tmp_path / "old.csv"))
    chosen.setProviderEncoding("GBK")
    assert frame(copy(chosen, FIELDS=["方式"])).total.tolist() == [1]


def test_a_table_with_x_and_y_fields_becomes_points(tmp_path):
    (tmp_path / "a.csv").write_text("lon,lat\n3,50\n,\n4,\n")
    result = copy(tmp_path / "a.csv", X_FIELD="lon", Y_FIELD="lat", CRS="EPSG:4326")
    assert frame(result).geometry.tolist() == [shapely.Point(3, 50), None]
    assert result.crs().authid() == "EPSG:4326"


def test_text_in_a_csv_is_not_run_by_a_spreadsheet(tmp_path):
    copy(layer({"t": ["=1+1", "@SUM(A1)", "-5", "+44 20"]}), tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv").t.tolist() == ["'=1+1", "'@SUM(A1)", "-5", "+44 20"]


@given(st.text('ab1.,;\t"\n\r -(', max_size=60), st.lists(st.sampled_from(["a", "b"]), max_size=2))
@settings(max_examples=400)
def test_any_text_gives_a_table_or_a_clear_error(tmp_path_factory, text, wanted):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text, newline="")
    try:
        layout = find_layout(path, wanted)
        assert read_delimited(path, layout, None, Progress()).column_names == layout.names
    except InputError as error:
        assert "any.csv" in str(error)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", ["餐饮服务", "购物中心", "住宅小区", "公司企业"]),
        ("cp1252", ["Café", "Bäckerei", "École", "Straße"]),
        ("utf-16", ["Café", "餐饮"]),
    ],
)
def test_text_in_another_encoding_is_decoded(tmp_path, encoding, names):
    text = "\n".join(["name,n", *(f"{name},1" for name in names)])
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert list(frame(copy(tmp_path / "a.csv", FIELDS=["n"])).name) == names


def test_a_shapefile_that_states_no_encoding_is_decoded(tmp_path):
    names = ["餐饮服务", "购物中心", "住宅小区", "公司企业"]
    source = copy(layer({"name": names}, [(0, 0)] * 4), tmp_path / "a.gpkg")
    with gdal.ExceptionMgr():
        options = {"layerCreationOptions": ["ENCODING=CP936"], "layers": ["a"]}
        gdal.VectorTranslate(str(tmp_path / "b.shp"), source, **options).Close()
    (tmp_path / "b.cpg").unlink()
    assert list(frame(copy(tmp_path / "b.shp")).name) == names


@pytest.mark.parametrize("part", ["a.dbf", "a.shp", "a.fgb"])
def test_a_file_that_was_cut_short_is_refused(tmp_path, part):
    whole = tmp_path / part.replace("dbf", "shp")
    copy(layer({"n": range(500)}, [(n, 0) for n in range(500)]), whole)
    content = (tmp_path / part).read_bytes()
    (tmp_path / part).write_bytes(content[: len(content) * 6 // 10])
    with pytest.raises(QgsProcessingException, match="(?i)copy or download it again"):
        copy(whole)


@pytest.mark.parametrize(
    ("under", "is_data"),
    [
        ("CBD,NA,NA", True),
        (",km,min", False),
        ('"{""ImportId"":""a""}","{""ImportId"":""b""}","{""ImportId"":""c""}"', False),
    ],
)
def test_only_units_and_questions_under_the_header_are_passed_over(tmp_path, under, is_data):
    (tmp_path / "a.csv").write_text(f"zone,a,b\n{under}\n1,2,3\n4,5,6\n")
    assert len(frame(copy(tmp_path / "a.csv", FIELDS=["a"]))) == 2 + is_data


def test_a_file_that_qgis_cannot_open_gets_advice(tmp_path):
    (tmp_path / "a.dat").write_text("a\tb\n1\t2\n")
    with pytest.raises(QgsProcessingException, match=r"end its name in \.csv"):
        copy(tmp_path / "a.dat")


def test_a_csv_that_stops_within_a_row_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("a,b,c\n" + "100,200,300\n" * 50 + "100,2")
    with pytest.raises(QgsProcessingException, match="ends in the middle of a row"):
        copy(tmp_path / "a.csv")
