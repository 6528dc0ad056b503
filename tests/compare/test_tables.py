from datetime import date

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from compare import read_table
from compare.inputs.tables import rows
from compare.inputs.tables.table import Labels, Spelling, read_points


@pytest.fixture
def table(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "data.csv").write_bytes(text.encode(encoding))
        return tmp_path / "data.csv"

    return write


CLEAN = "year,flow\n1871,1.5\n1872,-2.25\n1873,1200.5\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("-", "\u2212"),
        CLEAN.replace("1200.5", '"1,200.5"'),
        CLEAN.replace("year,flow", " YEAR ,Flow"),
        CLEAN.replace("flow\n", "flow\n(AD),(m3)\n"),
        "\ufeff" + CLEAN,
        "# " + CLEAN,
        '# a "comment, with 3 commas,,\n' + CLEAN,
        "Nile flow, 1871 to 1873\n\n" + CLEAN,
        "station,Aswan\nheight,12\n" + CLEAN,
        CLEAN + "\nSource: the ministry\n",
        'year,flow\n"1871","1,5"\n"1872","-2,25"\n"1873","1200,5"',
        "year;flow\n1871;1,5\n1872;-2,25\n1873;1.200,5",
        "note,year,flow\na;b,1871,1.5\nc;d,1872,-2.25\n,1873,1200.5",
        "year,flow,note\n1871,1.5,dry\n1872,-2.25\n1873,1200.5",
        ",year,flow\n0,1871,1.5\n1,1872,-2.25\n2,1873,1200.5",
    ],
)
def test_as_people_save_it(table, text):
    data = read_table(table(text), "year", "flow")
    assert_array_equal([data.x, data.t], [[1871, 1872, 1873], [1.5, -2.25, 1200.5]])
    assert data.dropped == 0


@pytest.mark.parametrize("top", ["", "A title\n", "year,flow\n"])
def test_two_columns_need_no_names(table, top):
    assert_array_equal(read_table(table(top + "1,2\n3,4\n5,7")).t, [2, 4, 7])


@pytest.mark.parametrize("mark", ["", "NA", "n/a", "NaN", "***", "-", "?", "#N/A", "null"])
def test_missing_values_are_dropped_and_counted(table, mark):
    data = read_table(table(f"x,y\n{mark},1\n2,{mark}\n3,4\n5,6\n7,8\n"))
    assert (data.x.tolist(), data.dropped) == ([3, 5, 7], 2)


@pytest.mark.parametrize(
    "dates",
    [
        ("1970-01-03", "1970-02-14"),
        ("1970/1/3", "1970/2/14"),
        ("19700103", "19700214"),
        ("03.01.1970", "14.02.1970"),
        ("1/3/70", "2/14/70"),
        ("3 Jan 1970", "14 February 1970"),
        ('"Jan 3, 1970"', '"Feb 14, 1970"'),
        ("1970-01-03T01:00:00+01:00", "1970-02-14 00:00"),
    ],
)
def test_dates_count_days(table, dates):
    data = read_table(table("day,y\n{},1\n{},2\n".format(*dates)))
    assert (data.x.tolist(), data.labels.dates) == ([2, 44], (True,))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("x,y\n", "no rows of numbers"),
        ("a,b,c\n1,2,3\n", "--x and --y from 'a', 'b', 'c'"),
        ("x,y\n1,2\n3,4o\n5,6\n7,8\n", "line 3, column 'y': '4o' is not a number"),
        ("x,y\n1,2o\n3,4\n5,6\n7,8\n", "line 2, column 'y'"),
        ("x,y\n1,2\n3,inf\n5,6\n7,8\n", "line 3.*infinite"),
        ("x,y\n1,2\n3,4,5\n5,6\n7,8\n", "line 3 has 3 fields"),
        ("x,y\n1,2,3\n3,4,5\n", "2 names but the rows have 3 fields"),
        ('x,y\n1,2\n3,"4\n5,6\n7,8\n', "line 3: a quote"),
        ("x,y\n1,2\nsecond site\n5,6\n7,8\n", "line 3.*interrupts"),
        ('x,y\n1,"1,234"\n2,963\n', "--decimal"),
        ("x;y\n1;1,5\n2;2.5\n", "line 3.*decimal comma"),
        ("x,y\n1,5%\n2,0.07\n", "line 3.*lacks the %"),
        ("x,y\n1,2\n2,-999\n3,4\n4,3\n", "--missing=-999"),
        ("x,y\n01/02/2020,1\n03/04/2020,2\n", "--dates"),
        ("x,y\n13/02/2020,1\n02/13/2020,2\n", "line 3.*not a date"),
        ("x,y\n2021-02-30,1\n2021-03-01,2\n", "line 2.*not a date"),
        ("x;y\n1;870\n2;1.020\n", "--decimal"),
        ("x,y\n14-Mar-65,1\n14-Mar-75,2\n", "century"),
        ("x,y\n21-03-14,1\n21-03-15,2\n", "start or end with the year"),
        ("x,y\n1/13/55,1\n2/13/55,2\n", "century"),
    ],
)
def test_what_is_unclear_is_refused(table, text, cause):
    with pytest.raises(ValueError, match=f"data.csv: .*{cause}"):
        read_table(table(text))


def test_options_settle_what_is_unclear(table):
    path = table('é,y\n01/02/1970,"1,234"\n03/04/1970,963\n05/04/1970,-999\n', "cp1252")
    with pytest.raises(ValueError, match="--encoding"):
        read_table(path)
    data = read_table(path, "É", "2", Spelling("cp1252", "point", "dmy", missing=["-999"]))
    assert_array_equal([data.x, data.t], [[31, 92], [1234, 963]])


def test_headers_labels_and_months_that_look_like_numbers(table):
    assert read_table(table("id,2019,2020\na,1,2\nb,3,5\n"), "2019", "2020").t.tolist() == [2, 5]
    assert read_table(table(",0,1\n0,1.5,2\n1,3,5\n"), "0", "1").x.tolist() == [1.5, 3]
    assert read_table(table("id,x,y\na,1,2\n#2,3,5\nc,4,6\n"), "x", "y").t.tolist() == [2, 5, 6]
    assert read_table(table("x;y;z\n1;870;0,5\n2;1.020;1\n"), "x", "y").t.tolist() == [870, 1020]
    months = read_table(table("x,y\n196911,1\n196912,2\n197001,3\n197002,4\n"))
    assert months.x.tolist() == [-61, -31, 0, 31]


def test_columns(table):
    path = table("a,b,B,c\n1,2,3,4\n5,6,7,8\n")
    assert_array_equal(read_table(path, ["a", "B"], "C").x, [[1, 3], [5, 7]])
    with pytest.raises(ValueError, match="no column 'd'; the columns are 'a', 'b', 'B', 'c'"):
        read_table(path, "a", "d")
    with pytest.raises(ValueError, match="twice"):
        read_table(path, "a", "a")


@pytest.mark.parametrize(
    "text", ["1.5\n2\n", "Year\n1.5\n\n2\n", "id,year\n7,1.5\n8,2", "year\n1,5\n2\n"]
)
def test_points_to_predict(table, text):
    assert_array_equal(read_points(table(text), Labels(("year",)))[0], [1.5, 2])


def test_a_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "data.xlsx"
    for row in (["A title"], [], ["day", "y"], [date(1970, 1, 2), 0.1], [date(1970, 1, 5)]):
        book.active.append(row)
    book.active.append([date(1970, 2, 1), 1234.567])
    book.save(path)
    data = read_table(path)
    assert (data.x.tolist(), data.t.tolist(), data.dropped) == ([1, 31], [0.1, 1234.567], 1)
    book.create_sheet("More").append([1, 2])
    book.save(path)
    with pytest.raises(ValueError, match="--sheet"):
        read_table(path)
    assert read_table(path, spelling=Spelling(sheet="more")).t.tolist() == [2]


@pytest.mark.parametrize(
    "row",
    [
        "a,4,5",
        "a,NA,5",
        "a,4,n/a",
        ",,",
        "#a,4,5",
        '"a,b",4,5',
        "a,4",
        "a,4,inf",
        "a,4,-999",
        "a,4,5x",
    ],
)
def test_the_fast_and_the_careful_reader_agree(table, monkeypatch, row):
    path = table(f"A title\n\nsite,x,y\na,1,2.5\n{row}\nb,3,1e-3\nc,6,7\nd,8,9\n")

    def outcome():
        try:
            data = read_table(path, "x", "y")
        except ValueError as error:
            return str(error)
        return data.x.tolist(), data.t.tolist(), data.dropped

    careful = outcome()
    monkeypatch.setattr("compare.inputs.tables.table.LONG_BYTES", 0)
    if row == "a,4,5":
        monkeypatch.setattr("compare.inputs.tables.table._collect", None)
    assert outcome() == careful


def test_too_many_rows_are_refused_unread(table, monkeypatch):
    monkeypatch.setattr(rows, "MAX_ROWS", 100)
    with pytest.raises(ValueError, match="over the limit"):
        read_table(table("1,2\n" * 2000))


def test_public_files(shared):
    cherry = read_table(shared / "cherry_blossoms.csv", "year", "doy")
    assert (len(cherry.t), cherry.dropped) == (827, 1215 - 827)
    gistemp = read_table(shared / "GLB.Ts+dSST.csv", "Year", "J-D")
    assert_allclose([gistemp.x[0], gistemp.t[0], gistemp.dropped], [1880, -0.16, 1])
    assert np.isfinite(gistemp.t).all()
    with pytest.raises(ValueError, match=r"line 52.*7 names.*8 fields"):
        read_table(shared / "co2_mm_mlo.csv", "decimal date", "average")
