"""Delimited text and JSON Lines: the same bytes, but for the cells in the log."""

import bz2
import csv
import gzip
import io
import json
import lzma
import tracemalloc
from random import Random

import pytest

import backcheck as bc
from backcheck.engines.choice import open_engine
from backcheck.table.copies import lines
from backcheck.table.copies.edits import Edit, RowEdit
from backcheck.table.copies.original import Original
from backcheck.table.formats.options import ReadOptions

PACKINGS = {"": None, ".gz": gzip, ".bz2": bz2, ".xz": lzma}
# A codec that writes no mark, the mark, the name that the reader is given, and its own letters.
ENCODINGS = [
    ("utf-8", "", "utf-8", "é日😀\u2028\x85"),
    ("utf-8", "\ufeff", "utf-8", "é日"),
    ("utf-8", "\ufeff", "utf-8-sig", "é"),
    ("utf-16-le", "\ufeff", "utf-16", "\u0a0a\u0d00\u0a00😀"),  # with the bytes of line ends
    ("utf-16-be", "\ufeff", "utf-16", "\u0a0a\u0d00é"),
    ("utf-16-le", "", "utf-16-le", "é"),
    ("utf-32-be", "\ufeff", "utf-32", "é😀"),
    ("cp1252", "", "cp1252", "é€"),
    ("cp932", "", "cp932", "表ソポ"),  # with the bytes of a backslash and a bar
    ("gb18030", "", "gb18030", "表€"),
]


def packed(data, packing):
    return PACKINGS[packing].compress(data) if packing else data


def unpacked(data, packing):
    return PACKINGS[packing].decompress(data) if packing else data


def drawn_text(random, letters):
    return "".join(random.choices([*"abc12 ,;|\t\"'\\\n-+=#", *letters], k=random.randint(0, 6)))


def drawn_changes(random, rows, names, new):
    cells = {(random.randrange(rows), random.choice(names)) for _ in range(random.randint(0, 8))}
    drops = random.sample(range(rows), random.choice([0, 0, 1, 3]))
    return [(row, name, new(name)) for row, name in sorted(cells)] + [
        (r, None, None) for r in drops
    ]


class Delimited:
    """A drawn file, which knows how each of its cells is written."""

    def __init__(self, random):
        self.codec, self.mark, self.encoding, self.letters = random.choice(ENCODINGS)
        self.separator, self.end = random.choice(",;\t|"), random.choice(["\n", "\r\n", "\r"])
        self.letters = "" if self.end == "\r" and "16" in self.codec else self.letters
        self.is_headless = random.random() < 0.2
        self.above = [] if self.is_headless else ["Sales", "# by hand", ""][: random.randrange(4)]
        header = random.choice([["id", "a", "b", "c"], ["id", "a", "a", ""], ["", " a ", "b", "c"]])
        self.header = [] if self.is_headless else [self.separator.join(header)]
        self.names = {"a": ["id", "a", "b", "c"], " a ": ["x0", "a", "b", "c"]}[header[1]]
        self.names = ["id", "a", "a_2", "x3"] if header[3] == "" else self.names
        self.names = ["x0", "x1", "x2", "x3"] if self.is_headless else self.names
        quoting, self.rows, self.after = random.choice([0, 0.3, 1]), [], []
        for row in range(random.randint(8, 25)):
            texts = [str(row), *(self.text(random) for _ in range(3))]
            texts = [f"{row}", "x", "y", "z"] if row < 6 else texts[: random.choice([2, 4, 4, 4])]
            self.rows.append([(t, self.must_quote(t) or random.random() < quoting) for t in texts])
            end = random.choice(["\n", "\r\n"]) if self.end == "\r\n" else self.end
            self.after.append([end, random.choice(["", "", "", end, self.separator * 3 + end])])
        self.after[-1] = random.choice([["", ""], [self.end, ""], [self.end, self.end]])

    def text(self, random):
        return drawn_text(random, self.letters).replace("\n", "\n" if self.end != "\r" else "n")

    def must_quote(self, text):
        return any(mark in text for mark in self.separator + '"\n')

    def written(self, rows):
        parts = [self.mark, *(line + self.end for line in self.above + self.header)]
        for cells, (end, gap) in zip(rows, self.after, strict=True):
            if cells:
                fields = ('"' + t.replace('"', '""') + '"' if q else t for t, q in cells)
                parts.append(self.separator.join(fields) + end)
            parts.append(gap)
        return "".join(parts).encode(self.codec)

    def with_log(self, log, is_quoted):
        rows = [list(cells) for cells in self.rows]
        for row, name, _, new in log:
            if name is None:
                rows[row] = None
            elif rows[row]:
                place = self.names.index(name)
                rows[row] += [("", False)] * (place + 1 - len(rows[row]))
                rows[row][place] = new or "", rows[row][place][1] or is_quoted(new or "")
        return rows

    def read(self, data):
        text = data.decode(self.codec).removeprefix(self.mark)
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=self.separator))
        rows = [row + [""] * 4 for row in rows[len(self.above + self.header) :] if any(row)]
        return [{n: cell or None for n, cell in zip(self.names, r, strict=False)} for r in rows]


@pytest.mark.parametrize(("packing", "chunk"), [("", 7), (".gz", 2**20), (".bz2", 64), (".xz", 5)])
def test_delimited_text(seeds, packing, chunk, copied, undone, tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "CHUNK_BYTES", chunk)
    path, out, made = tmp_path / f"a.txt{packing}", tmp_path / f"b.txt{packing}", 0
    for seed in seeds:
        random = Random(f"{seed}{packing}{chunk}")
        file = Delimited(random)
        path.write_bytes(packed(before := file.written(file.rows), packing))
        changes = drawn_changes(
            random, len(file.rows), file.names[1:], lambda _, f=file, r=random: f.text(r)
        )
        header = 0 if file.is_headless else len(file.above) + 1
        how = {"separator": file.separator, "encoding": file.encoding, "header_line": header}
        log, left = copied(path, out, changes, verbatim=True, **how)
        after = unpacked(out.read_bytes(), packing)
        assert not left, seed
        # Tab-separated text may hold a bare quote.
        bare = file.with_log(log, lambda t, f=file: f.must_quote(t[:1] + t[1:].replace('"', "")))
        assert after in (file.written(file.with_log(log, file.must_quote)), file.written(bare)), (
            seed
        )
        assert undone(file.read(after), log) == file.read(before), seed
        gone = {row for row, name, _ in changes if name is None}
        was = file.read(before)
        due = {(r, n) for r, n, new in changes if r not in gone and (new or None) != was[r][n]}
        assert {(r, n) for r, n, *_ in log if r not in gone} >= due, seed
        assert log or out.read_bytes() == path.read_bytes()
        made += len(log)
    assert made > len(seeds)


@pytest.mark.parametrize("packing", ["", ".gz"])
def test_json_lines(seeds, packing, copied, undone, tmp_path):
    path, out, made = tmp_path / f"a.jsonl{packing}", tmp_path / f"b.jsonl{packing}", 0
    for seed in seeds:
        random = Random(f"{seed}{packing}")
        codec, mark, encoding, letters = random.choice(ENCODINGS)
        comma, colon = random.choice([(",", ":"), (", ", ": ")])
        end, draw = random.choice(["\n", "\r\n", "\n\n"]), {}
        draw["text"] = lambda r=random, letters=letters: "t" + drawn_text(r, letters).strip()
        draw["count"] = lambda r=random: r.randint(-5, 5)
        draw["share"] = lambda r=random: r.randint(-8, 8) / 4
        draw["ok"] = lambda r=random: r.random() < 0.5
        draw["tags"] = lambda r=random: [r.choice("ab}"), {"n": r.random()}]

        def spelt(value, c=comma, k=colon):
            return json.dumps(value, ensure_ascii=False, separators=(c, k))

        def text(value):
            is_whole = type(value) is float and value % 1 == 0
            plain = json.dumps(int(value) if is_whole else value, ensure_ascii=False)
            return value if isinstance(value, str | None) else plain

        def written(rows, c=comma, k=colon, mark=mark, end=end, codec=codec):
            own = (
                c.join(spelt(n) + k + spelt(v) for n, v in r.items()) for r in filter(None, rows)
            )
            gap = end[1:] if end == "\n\n" else ""
            parts = (f'{{"odd"{k}1.50E+3{c}{next(own)} }}{end}' if r else gap for r in rows)
            return (mark + "".join(parts)).encode(codec)

        def read(data, codec=codec, mark=mark):
            own = filter(str.strip, data.decode(codec).removeprefix(mark).split("\n"))
            return [{n: text(json.loads(one).get(n)) for n in ["odd", *draw]} for one in own]  # noqa: B023

        rows = [{name: value() for name, value in draw.items()} for _ in range(12)]
        for row in rows[1:]:
            row[random.choice(["text", "count", "share", "ok"])] = None
            del row[random.choice(["text", "count", "share", "ok"])]
        path.write_bytes(packed(before := written(rows), packing))
        changes = drawn_changes(random, 12, [*draw], lambda name, d=draw: d[name]())
        as_texts = [(row, name, text(new)) for row, name, new in changes]
        log, left = copied(path, out, as_texts, encoding=encoding)
        after = unpacked(out.read_bytes(), packing)
        assert not left, seed
        for row, name, new in changes:
            was_blank = name and rows[row].get(name) is None
            new = int(new) if was_blank and type(new) is float and new % 1 == 0 else new
            rows[row] = name and rows[row] | {name: new}
        assert after == written(rows), seed
        assert undone(read(after), log) == read(before), seed
        made += len(log)
    assert made > len(seeds)


ROWS = b"".join(b"%d,tea,4\n" % row for row in range(8))


@pytest.mark.parametrize(
    ("row", "changes", "due"),
    [
        (b'8,"tea",4', {"item": "Tea"}, b'8,"Tea",4'),
        (b'8,"",4', {"item": "Tea"}, b'8,"Tea",4'),
        (b"8,tea,4", {"item": None, "n": "1,5"}, b'8,,"1,5"'),
        (b'8,5" pipe ,4', {"item": '5" pipe'}, b'8,5" pipe,4'),
        (b'8,"open ,4', {"item": '"open'}, b'8,"open,4'),
        (b'8,"open,4', {"n": "5"}, b'8,"open,5'),
        (b'8,"a \\"b\\" c ",4', {"item": 'a "b" c'}, b'8,"a \\"b\\" c",4'),
        (b'8,"a\r\nb ",4', {"item": "a\r\nb", "n": "5"}, b'8,"a\r\nb",5'),
        (b"8,tea", {"n": "5"}, b"8,tea,5"),
        (b"8,tea,4,,", {"n": "5"}, b"8,tea,5,,"),
        (b"8,tea,4,more ", {"n": "4,more"}, b"8,tea,4,more"),
        (b"8,+1 day ,4", {"item": "+1 day", "n": "-5"}, b"8,+1 day,-5"),
        (b"8,tea,4\r\r", {"item": "Tea"}, b"8,Tea,4\r\r"),
        (b"8,tea,4\r\r", {"n": "5\r"}, b"8,tea,5\r\r"),
        (b"8,t\rea,4", {"n": "5"}, b"8,t\rea,5"),
        (b"8,t\0a,4", {"n": "5"}, b"8,t\0a,5"),
    ],
)
def test_a_field_keeps_how_it_was_written(copied, tmp_path, row, changes, due):
    def whole(line):
        return b"id,item,n\n" + ROWS + line + b"\n" + ROWS

    (path := tmp_path / "a.csv").write_bytes(whole(row))
    log, _ = copied(path, out := tmp_path / "b.csv", [(8, *one) for one in changes.items()])
    assert out.read_bytes() == whole(due)
    assert {name: new for _, name, _, new in log} == changes


@pytest.mark.parametrize(
    ("line", "new", "due"),
    [
        ("{}, tea , 4", "Tea", "3, Tea , 4"),
        ('{}, "tea", "4"', "Tea", '3, "Tea", "4"'),
        ("  {}   tea    4 ", "green tea", '  3   "green tea"    4 '),
        ("  {}   tea    4 ", None, '  3   ""    4 '),
    ],
)
def test_padding_is_kept(copied, tmp_path, line, new, due):
    rows = ["id, item, n" if "," in line else "id item n", *map(line.format, range(9))]
    (path := tmp_path / "a.dat").write_text("\n".join(rows))
    copied(path, out := tmp_path / "b.dat", [(3, "item", new)])
    assert out.read_text().split("\n") == [*rows[:4], due, *rows[5:]]


def test_the_words_around_a_fenced_table_and_the_totals_under_it_are_kept(copied, tmp_path):
    text = b"Here it is:\n```csv\nid,item,n\n" + ROWS + b'Total,,32\n```\nSay "thanks".\n'
    (path := tmp_path / "a.txt").write_bytes(text)
    copied(path, out := tmp_path / "b.txt", [(7, "item", "Tea")])
    assert out.read_bytes() == text.replace(b"7,tea", b"7,Tea")


@pytest.mark.parametrize("new", ["=1+1", "+1 day", "@A1", "-2+3", "\t=1"])
def test_no_change_makes_a_formula(copied, tmp_path, new):
    (path := tmp_path / "a.csv").write_bytes(
        b"id,item,n\n" + ROWS + b"8, " + new.encode() + b",4\n"
    )
    changes, out = [(0, "item", new), (8, "item", new)], tmp_path / "b.csv"
    log, left = copied(path, out, changes)
    assert (log, len(left), out.read_bytes()) == ([], 2, path.read_bytes())
    log, left = copied(path, out, changes, verbatim=True)
    assert (len(log), left, out.read_text().count(f",{new},")) == (2, {}, 2)


def test_an_encoding_loses_nothing(copied, tmp_path):
    twin = b"\xfa\x5b"  # cp932 writes this character with other bytes
    assert twin.decode("cp932").encode("cp932") != twin
    (path := tmp_path / "a.csv").write_bytes(text := b"id,item,n\n" + ROWS + b"8," + twin + b",4\n")
    changes, out = [(0, "item", "thé"), (1, "item", "\u00a2"), (8, "n", "5")], tmp_path / "b.csv"
    log, left = copied(path, out, changes, encoding="cp932")
    assert (log, out.read_bytes()) == ([(8, "n", "4", "5")], text[:-2] + b"5\n")
    assert list(left.values()) == ["the file's encoding, cp932, cannot hold the new text"] * 2


@pytest.mark.parametrize(
    ("line", "new", "due"),
    [
        (r'{"v": "caf\u00e9 "}', "café", r'{"v": "caf\u00e9"}'),
        ('{"v": "12 oz"}', "12", '{"v": "12"}'),
        ('{"v": 5}', "6", '{"v": 6}'),
        ('{"v": 5}', "six", None),
        ('{"v": true}', "2", None),
        ('{"v": "a", "v": "b"}', "c", '{"v": "a", "v": "c"}'),
        ('{"w": {"v": 1}, "v": "b"}', None, '{"w": {"v": 1}, "v": null}'),
        ("{}", "a", '{"v":"a"}'),
        ('{"v": ["a ", 1]}', '["a", 1]', '{"v": ["a", 1]}'),
        ('{"v": ["a ", 1]}', "a", None),
        ('{"v": ["a ", 0.10000000000000000001]}', '["a", 0.1]', None),
        (r'{"v": "\ud800 "}', r"\ud800", None),
        ('{"v": "a", "w": "cut sho', "b", None),
    ],
)
def test_json_keeps_a_type_or_leaves_the_value(copied, tmp_path, line, new, due):
    (path := tmp_path / "a.jsonl").write_text('{"v": "x", "w": 1}\n' + line)
    log, left = copied(path, out := tmp_path / "b.jsonl", [(1, "v", new)])
    assert out.read_text() == '{"v": "x", "w": 1}\n' + (due or line)
    assert (len(log), len(left)) == ((1, 0) if due else (0, 1))


@pytest.mark.parametrize(
    ("name", "text"), [("a.csv", "id,v\n1,a\n2,b\n"), ("a.jsonl", '{"id":1,"v":"a"}\n' * 3)]
)
@pytest.mark.parametrize(
    "row",
    [RowEdit(2, [Edit(1, "b", "c")]), RowEdit(9, [Edit(1, None, "c")]), RowEdit(2, [], ["1", "b"])],
)
def test_a_cell_that_is_not_where_it_was_read_stops_the_copy(tmp_path, name, text, row):
    (path := tmp_path / name).write_text(text)
    original = Original.of(open_engine(path, ReadOptions()).source, name)
    with pytest.raises(bc.InputError, match="does not hold the cells that were read"):
        original.copy([row], io.BytesIO(), name)


def test_a_long_file_is_not_held(tmp_path):
    row = b"1," + b"tea " * 24 + b",4\n"
    (path := tmp_path / "a.csv").write_bytes(b"id,item,n\n" + row * 150_000)
    original = Original.of(open_engine(path, ReadOptions()).source, path)
    tracemalloc.start()
    with (tmp_path / "b.csv").open("wb") as out:
        original.copy([RowEdit(140_000, [Edit(2, "4", "55")])], out, path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert out.tell() == path.stat().st_size + 1 > 2 * peak
