import pytest

from backcheck.errors import InputError


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("a,b\n1,2\n", ["a", "b"], 1),
        ("1,2\n3,4\n", ["x0", "x1"], 2),
        ("1,twelve,3\n4,5,6\n7,8,9\n", ["x0", "x1", "x2"], 3),
        ("p,x\ne,x\np,y\ne,x\np,x\n", ["x0", "x1"], 5),
        ("colour,size\nred,S\nred,M\nblue,S\nred,S\n", ["colour", "size"], 4),
        ("name,city\nAnn,Oslo\nBo,Rome\n", ["name", "city"], 2),
        ("a,,a\n1,2,3\n", ["a", "x1", "a_2"], 1),
        (",n\n0,5\n1,7\n2,6\n", ["x0", "n"], 3),
        ("0,1,2\n.5,.2,.7\n.1,.9,.4\n", ["0", "1", "2"], 2),
        ("land,2019,2020\nPeru,5,7\nMali,9,2\n", ["land", "2019", "2020"], 2),
        ('"m" "n"\n"1" 5 7\n"2" 6 8\n"3" 7 9\n', ["x0", "m", "n"], 3),
        ('"two\nlines",b\n1,2\n', ["two\nlines", "b"], 1),
        ("Sales\n\nk,n\na,1\nb,2\n", ["k", "n"], 2),
        ("Sales,\nk,n\na,1\nb,2\n", ["k", "n"], 2),
        ("Exported,today\n\nk,n\na,1\nb,2\n", ["k", "n"], 2),
        ("Sales report\nk,n\na,1\nb,2\n", ["k", "n"], 2),
        ("# made by hand\n# on Monday\nk n m\na 1 2\nb 2 3\nc 3 4\n", ["k", "n", "m"], 3),
        ("Sales report\n\namount\n1\n2\n", ["amount"], 2),
        ("k,m,n\na,1,2\n\nk,m,n\nb,3,4\nc,5,6\n", ["k", "m", "n"], 4),
        ("name\nAnn\n\nBo\nCy\n", ["name"], 3),
        ("amount\n1,5\n2,25\n", ["amount"], 2),
        ("1,5;2,5\n3,5;4,5\n", ["x0", "x1"], 2),
        ("city\nNew York\nSan Jose\nLas Vegas\n", ["city"], 3),
        ("full name\nAnn Lee\nBo Chen\n", ["full name"], 2),
        ("when\n2026-01-01 10:00\n2026-01-02 11:00\n", ["when"], 2),
        ("sold at\n2026-01-01 10:00\n2026-01-02 11:00\n", ["sold at"], 2),
        ("Title;;\nk;m;n;o\n" + "a;1,5;2,5;b\n" * 9, list("kmno"), 9),
        ("Sales, net\nk;n\n" + "a;1,5\n" * 9, ["k", "n"], 9),
        ("name;n\n" + "Lee, Ann;1\n" * 9, ["name", "n"], 9),
        ("k,n,tags\n" + "a,1,x;y;z\n" * 9, ["k", "n", "tags"], 9),
        ("k\tlist\n" + "a\tx,y,z,w\n" * 9, ["k", "list"], 9),
        ("k,list\n" + "a,x|y|z|w\n" * 9, ["k", "list"], 9),
        ("k,tags\na,x;y\nb,y;z\n", ["k", "tags"], 2),
        ("a,b,c,d,e\n1,,,,\n2,,,,\n3,,,,4\n", list("abcde"), 3),
        ("1,,,\n2,3,4,5\n6,7,8,9\n", ["x0", "x1", "x2", "x3"], 3),
    ],
)
def test_the_header_is_found(content, names, rows, save, read):
    frame = read(save(content)).frame
    assert (frame.columns, len(frame)) == (names, rows)


def test_the_option_settles_the_header(save, read):
    path = save("a,b\n1,2\n3,4\n")
    assert read(path, header_line=2).frame.to_dicts() == [{"1": "3", "2": "4"}]
    assert read(path, header_line=0).lines == [1, 2, 3]
    with pytest.raises(InputError, match="line 9 is empty or past the end"):
        read(path, header_line=9)


def test_a_schema_settles_the_header_of_a_short_file(save, read):
    unnamed = read([["a", "b"]]).schema
    assert read(save("a,b\n"), unnamed).frame.rows() == [("a", "b")]
    numbered = read({"5": [1], "9": [2]}).schema
    assert read(save("5,9\n1,2\n"), numbered).frame.rows() == [("1", "2")]


@pytest.mark.parametrize(
    ("line", "is_skipped"),
    [
        (",,kg,m/s", True),
        ("-,yyyy-mm-dd,[g],(knots)", True),
        ("name,UTC,°C,furlongs", True),
        (",,,%", True),
        ("Ann,,g,", False),
        ("Ann,soon,twelve,unknown", False),
        (",2026-01-01,kg,m", False),
        (",n/a,n/a,", False),
    ],
)
def test_a_line_of_units_under_the_header_is_skipped(line, is_skipped, save, read):
    rows = "".join(f"Bo,2026-01-{day:02},{day}.5,{day * 7}\n" for day in range(1, 29))
    found = read(save(f"who,when,mass,speed\n{line}\n{rows}"))
    assert found.frame.columns == ["who", "when", "mass", "speed"]
    assert found.lines[0] == 2 + is_skipped
    assert ("line 2 looks like a line of units" in found.said) == is_skipped
