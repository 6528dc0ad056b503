import json
from datetime import date
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from compare import read_table
from compare.cli.main import main
from compare.inputs.tables import text as text_files
from compare.inputs.tables.table import Labels, Spelling, read_points


@pytest.fixture
def table(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "data.csv").write_bytes(text.encode(encoding))
        return tmp_path / "data.csv"

    return write


def outcome(path):
    try:
        data = read_table(path, "x", "y")
    except ValueError as error:
        return str(error)
    return data.x.tolist(), data.t.tolist(), data.dropped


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
        CLEAN.replace(",", " ").replace(".", ","),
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
        CLEAN + "_____\nNotes:\n1) revised in 2020\n",
        CLEAN.replace(",", " ") + "Updated in March 2020\n",
        CLEAN.replace(",", "|"),
        CLEAN.replace("flow\n", "flow\n-,-\n"),
        CLEAN.replace("flow\n", "flow\nAD,m3/s\n"),
        "# " + CLEAN.replace(",", " "),
        "year;flow\n1871;1,50 €\n1872;-2,25 €\n1873;1 200,50 €",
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


@pytest.mark.parametrize(
    "mark",
    [
        "",
        "NA",
        "n/a",
        "NaN",
        "***",
        "-",
        "?",
        "null",
        ".",
        "#N/A",
        "#NULL!",
        "#DIV/0!",
        "#VALUE!",
        "#REF!",
        "#NAME?",
        "#NUM!",
        "#SPILL!",
        "#GETTING_DATA",
        "#WERT!",
    ],
)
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
        ("x,y\n<1,<2\n3,4\n5,6\n", "line 2, column 'x'"),
        ("x,y\n3,4\n5,6\n>7,>8\n", "line 4, column 'x'"),
        ("x,y\ncontrol,2\n3,4\n5,6\n", "line 2, column 'x'"),
        ("x,y\n1,2\n3,4\nx,y\n5,6\n7,8\n", "line 4.*interrupts"),
        ("x,y\n1,2\n3,4\n5,6\nTotal,12\n", "line 5.*sum up"),
        ("x,y\n1,2\n2,-99999\n3,4\n4,3\n", "--missing=-99999"),
        ("x;y\n1;1,234\n2;2,345\n", "--decimal"),
        ("x,y\n2020-13-01,1\n2021-03-01,2\n", "line 2.*not a date"),
        ("x,y\n1,2\n3,4\n5,6\n7,8\n9o,1,2\n", "line 6 has 3 fields"),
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


def test_a_column_of_the_target_is_not_taken_for_points(table):
    with pytest.raises(ValueError, match="no column 'year'"):
        read_points(table("flow\n900\n950\n"), Labels(("year",), "flow"))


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
        "a,4,-200\na,5,-200",
        "#NUM!,4,5",
        "a,4,#REF!",
    ],
)
def test_the_fast_and_the_careful_reader_agree(table, monkeypatch, row):
    path = table(f"A title\n\nsite,x,y\na,1,2.5\n{row}\nb,3,1e-3\nc,6,7\nd,8,9\n")
    careful = outcome(path)
    monkeypatch.setattr("compare.inputs.tables.clean.LONG_BYTES", 0)
    if row == "a,4,5":
        monkeypatch.setattr("compare.inputs.tables.table.gather", None)
    assert outcome(path) == careful


@pytest.mark.parametrize(
    "text",
    [
        "s,x,y\na,1,2\nb,3,4\nTotal,4,6\n",
        's,x,y\n"MEAN",2,3\na,1,2\nb,3,4\n',
        "x,y\n20200314,1\n20200315,2\n",
        "x;y;z\n1;1.020;0,5\n2;870;1\n",
        "x;y\n1;1.020\n2;870\n",
        '"A\ntitle"\nx,y\n1,2\n3,4\nA note\n',
    ],
)
def test_the_fast_reader_stands_back_where_a_rule_is_needed(table, monkeypatch, text):
    careful = outcome(table(text))
    monkeypatch.setattr("compare.inputs.tables.clean.LONG_BYTES", 0)
    assert outcome(table(text)) == careful


def test_too_many_rows_are_refused_unread(table, monkeypatch):
    monkeypatch.setattr(text_files, "MAX_ROWS", 100)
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
    co2 = read_table(shared / "co2_mm_mlo.csv", "3", "4", Spelling(header_line=0))
    assert_allclose([co2.x[0], co2.t[0]], [1958.2027, 315.70])
    norris = read_table(shared / "nist/Norris.dat", "2", "1", Spelling(header_line=0))
    assert (len(norris.t), norris.x[0], norris.t[0]) == (36, 0.2, 0.1)


CASES = Path(__file__).parent / "tables"


@pytest.mark.parametrize(
    ("file", "columns", "rows", "dropped", "first", "last"),
    [
        ("wide_years.csv", ("3", "4"), 12, 0, (40, 65.3), (70, 80.1)),
        ("wide_years.csv", ("1990", "1991"), 12, 0, (40, 65.3), (70, 80.1)),
        ("wide_years_titled.csv", ("1990", "1991"), 12, 0, (40, 65.3), (70, 80.1)),
        ("one_text_cell.xlsx", (), 6, 0, (1, 1.234), (6, 6.7)),
        ("excel_errors.csv", (), 4, 2, (1, 2), (6, 7)),
        ("rule_footer.csv", (), 12, 0, (11322, 500), (15339, 534)),
        ("meta_rows.csv", ("1", "2"), 12, 0, (19723, 101.7), (20058, 112.6)),
        ("two_headers.csv", ("time", "2"), 12, 0, (0, -0.63), (11, -1.07)),
        ("pandas_index.csv", (), 12, 0, (0, -0.67), (5.5, 11.57)),
    ],
)
def test_publishers_forms_are_read(file, columns, rows, dropped, first, last):
    data = read_table(CASES / file, *columns)
    assert (len(data.t), data.dropped) == (rows, dropped)
    assert ((data.x[0], data.t[0]), (data.x[-1], data.t[-1])) == (first, last)


@pytest.mark.parametrize(
    ("file", "columns", "cause"),
    [
        ("comment_header.txt", ("date", "mean"), "no column 'date'.*--header-line"),
        ("uncalculated.xlsx", (), "formula in B7.*open the workbook.*save it"),
        ("sentinel200.csv", (), "line 9.*--missing=-200"),
        ("merged_x.xlsx", (), "A2:A4 are merged"),
        ("far_row.xlsx", (), "past row 1,048,576"),
        ("provisional.txt", (), "line 12 has 3 fields"),
    ],
)
def test_misleading_forms_are_refused(file, columns, cause):
    with pytest.raises(ValueError, match=cause):
        read_table(CASES / file, *columns)


@pytest.mark.parametrize(
    ("text", "line", "columns"),
    [
        ("0,1\n1.5,2\n2.5,4\n", 1, ("0", "1")),
        ("id,10,20\na,1.5,2\nb,2.5,4\n", 1, ("10", "20")),
        ("# A title\n# x y\n1.5 2\n2.5 4\n", 2, ("x", "y")),
        ("1871,1970\n\nx,y\n(m),(s)\n1.5,2\n2.5,4\n", 3, ("x", "y")),
        ("1;2\n" * 1500 + "x,y\n1.5,2\n2.5,4\n", 1501, ("x", "y")),
        ("Far above\n\nData: x y\n1.5 2\n2.5 4\n", 0, ()),
        ("too,few\n0,1.5,2\n1,2.5,4\n", 0, ("2", "3")),
        ("Annual flow of the Nile\n1.5 2\n2.5 4\n", 0, ()),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_the_header_line_places_what_the_rules_cannot(table, text, line, columns):
    with pytest.raises(ValueError, match="--header-line"):
        read_table(table(text), *columns)
    data = read_table(table(text), *columns, spelling=Spelling(header_line=line))
    assert (data.x.tolist(), data.t.tolist(), data.dropped) == ([1.5, 2.5], [2, 4], 0)


def test_a_header_line_of_0_keeps_the_first_row(table):
    path = table("a,1990,1991\nb,3,5\n")
    assert read_table(path, "2", "3", Spelling(header_line=0)).x.tolist() == [1990, 3]


@pytest.mark.parametrize(
    ("line", "cause"),
    [(2, "nothing on it"), (9, "nothing on it"), (4, "no rows"), (-1, "header line")],
)
def test_a_wrong_header_line_is_refused(table, line, cause):
    with pytest.raises(ValueError, match=cause):
        read_table(table("x,y\n\n1,2\n3,4\n"), spelling=Spelling(header_line=line))


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("name,1995,1990", ("1995", "1990")),
        (",1990,1991", ("1990", "1991")),
        (",People,People\nname,1990,1991", ("1990", "1991")),
        ("name,2020-01,2020-02", ("2020-01", "2020-02")),
        ("name,year,95%", ("year", "95%")),
    ],
)
def test_numbers_and_dates_as_names(table, header, names):
    data = read_table(table(f"{header}\na,1.5,2\nb,3,5\n"), *names)
    assert (data.x.tolist(), data.t.tolist()) == ([1.5, 3], [2, 5])


def test_rows_of_years_are_data(table):
    path = table("Ada,1990,1991\nBo,1992,1995\n")
    assert read_table(path, "2", "3").x.tolist() == [1990, 1992]


def test_a_first_row_with_two_numbers_like_years_is_not_lost(table):
    dated = table("day,a,b\n1970-01-02,2000,2005\n1970-01-03,1950,2101\n1970-01-04,900,800\n")
    assert read_table(dated, "day", "a").t.tolist() == [2000, 1950, 900]
    gappy = table("year,sales,note\n1990,1995,\n1991,1500,\n1992,1700,\n")
    assert read_table(gappy, "year", "sales").x.tolist() == [1990, 1991, 1992]
    named = table("name,born,died\nAl,1990,1995\nBo,1950,2001\nCy,1940,1999\n")
    with pytest.raises(ValueError, match="line 2 could hold names or data"):
        read_table(named, "born", "died")
    assert len(read_table(named, "born", "died", Spelling(header_line=1)).t) == 3


def test_a_space_before_three_digits_is_a_separator(table):
    assert read_table(table("x y\n1 200\n2 350\n3 450.5\n")).t.tolist() == [200, 350, 450.5]


@pytest.mark.parametrize(
    ("labels", "refused"),
    [
        ("Total a b c", 2),
        ("a Subtotal b c", 3),
        ("a b Mean SD", 4),
        ("a b c Average", 5),
        ("poor average good average", None),
    ],
)
def test_a_summary_is_refused_wherever_it_stands(table, labels, refused):
    rows = [f"{label},{x},{x}.5\n" for x, label in enumerate(labels.split())]
    path = table("site,x,y\n" + "".join(rows))
    if refused:
        with pytest.raises(ValueError, match=f"line {refused}.*sum up"):
            read_table(path, "x", "y")
    else:
        assert read_table(path, "x", "y").x.tolist() == [0, 1, 2, 3]


def test_only_a_counter_is_passed_over(table):
    assert read_table(table('"",x,y\n1,5,6\n2,7,8\n')).x.tolist() == [5, 7]
    assert read_table(table(",y\n0,1.5\n1,2\n")).x.tolist() == [0, 1]
    with pytest.raises(ValueError, match="choose columns"):
        read_table(table(",x,y\n1990,5,6\n1991,7,8\n"))


@pytest.mark.parametrize(
    ("values", "refused"),
    [
        ([21, 35, 22, 30, 26, 24, 28, 33, 999, 999], True),
        ([*range(20, 40), -1, -1], True),
        ([21, 35, 22, 30, 26, 24, 28, 33, 900], False),  # once is an outlier
        ([1, 10, 100, 1000, 10**4, 10**5, 10**6] * 2, False),
        ([0, 0, 0, 50, 51, 52, 53, 54, 55], False),
        ([0, 1, 0, 1, 1, 0, 1], False),
    ],
)
def test_a_repeated_far_value_may_be_a_code(table, values, refused):
    path = table("x,y\n" + "".join(f"{x},{y}\n" for x, y in enumerate(values)))
    if refused:
        with pytest.raises(ValueError, match=f"--missing={values[-1]} "):
            read_table(path)
        assert read_table(path, spelling=Spelling(missing=[str(values[-1])])).dropped == 2
        assert read_table(path, spelling=Spelling(missing=["NA"])).t.tolist() == values
    else:
        assert read_table(path).t.tolist() == values


def test_points_take_the_datas_order_of_day_and_month(table):
    for data, day in (("13/02/1970", 31), ("02/13/1970", 1)):
        labels = read_table(table(f"day,y\n{data},1\n01/01/1970,2\n")).labels
        assert read_points(table("day\n01/02/1970\n"), labels)[0].tolist() == [day]
    with pytest.raises(ValueError, match="not a date that exists, read as mdy"):
        read_points(table("day\n01/02/1970\n13/02/1970\n"), labels)


def test_points_have_a_header_of_their_own(table):
    points, _ = read_points(table(",x\n0,5\n1,6\n2,7\n"), Labels(), Spelling(header_line=3))
    assert points.tolist() == [5, 6, 7]


@pytest.mark.parametrize("name", ["photo.png", "old.xls", "data.csv.gz", "data.csv"])
def test_a_file_that_is_not_text_is_not_asked_for_its_encoding(tmp_path, name):
    (tmp_path / name).write_bytes(bytes(range(256)))
    with pytest.raises(ValueError, match="A table is text") as error:
        read_table(tmp_path / name)
    assert "--encoding" not in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1251"])
def test_other_text_is_asked_for_its_encoding(tmp_path, encoding):
    path = tmp_path / "export"
    path.write_text("\u0433\u043e\u0434,y\n1,2\n3,5\n", encoding)
    with pytest.raises(ValueError, match="--encoding"):
        read_table(path)
    assert read_table(path, spelling=Spelling(encoding)).t.tolist() == [2, 5]


@pytest.fixture
def workbook(tmp_path):
    def write(*rows, merge=None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        if merge:
            book.active.merge_cells(merge)
        book.save(tmp_path / "data.xlsx")
        return tmp_path / "data.xlsx"

    return write


def test_a_workbooks_numbers_and_dates_are_not_guessed_at(workbook):
    data = read_table(workbook(["x", "y"], [20200314, 1.234], [20200315, "2,5"]))
    assert (data.x.tolist(), data.t.tolist()) == ([20200314, 20200315], [1.234, 2.5])
    path = workbook(["x", "y"], [date(1970, 1, 2), 1.234], ["13/01/1970", 2])
    data = read_table(path, spelling=Spelling(decimal="comma"))
    assert (data.x.tolist(), data.t.tolist()) == ([1, 12], [1.234, 2])
    with pytest.raises(ValueError, match=r"line 3.*--decimal"):
        read_table(workbook(["x", "y"], [1, 1.5], [2, "1,234"]))
    with pytest.raises(ValueError, match=r"line 3.*'True' is not a number"):
        read_table(workbook(["x", "y"], [1, 1.5], [2, True], [3, 4], [4, 5], [5, 6]))


def test_merges_and_formulas_matter_only_in_the_chosen_cells(workbook):
    rows = ["A title"], ["x", "y", "z"], [0, 1, "=A3"], [1, None, "=A4"], [2, 0, "=A5"]
    path = workbook(*rows, merge="A1:C1")
    data = read_table(path, "x", "y")
    assert (data.t.tolist(), data.dropped) == ([1, 0], 1)
    with pytest.raises(ValueError, match="formula in C3"):
        read_table(path, "x", "z")


def test_a_table_away_from_the_corner_of_its_sheet(workbook):
    rows = [], [None, "A title"], [None, "x", "y"], [None, 1, 2], [None, 3, 4], [None, "A note"]
    assert read_table(workbook(*rows)).t.tolist() == [2, 4]
    assert read_table(workbook(*rows), spelling=Spelling(header_line=3)).labels.t == "y"


def test_a_column_of_formulas_alone_is_refused(workbook):
    with pytest.raises(ValueError, match="formula in B2"):
        read_table(workbook(["x", "y"], [1, "=A2*2"], [2, "=A3*2"]))


def test_a_stored_run_repeats_its_header_line(table, tmp_path):
    path = table("0,1\n0.5,2.5\n1.5,3.25\n2.5,4.75\n")
    first, again = tmp_path / "first", tmp_path / "again"
    assert main(["fit", str(path), "--header-line", "1", "--out", str(first)]) == 0
    assert main(["fit", "--model", str(first / "result.json"), "--out", str(again)]) == 0
    assert json.loads((again / "result.json").read_text())["data"]["rows"] == 3


@pytest.mark.parametrize("row", ["7;8", "7\t8", "7 8.5"])
@pytest.mark.parametrize("text", ["x,y\n{}\n1,2\n3,4\n5,6\n", "x,y\n" + "1,2\n" * 6 + "{}\n"])
def test_a_row_with_another_separator_is_no_title_or_note(table, text, row):
    with pytest.raises(ValueError, match="another separator"):
        read_table(table(text.format(row)))
