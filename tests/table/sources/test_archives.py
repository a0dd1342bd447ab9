import bz2
import io
import lzma
import pickle
import tarfile
import zipfile
from types import SimpleNamespace

import polars as pl
import pytest

from backcheck.errors import InputError
from backcheck.table.sources.source import open_table

TEXT = b"n,word\n" + b"".join(b"%d,w%d\n" % (n, n % 7) for n in range(200))


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def tarred():
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("orders.csv"))
    return packed.getvalue()


def locked():
    packed = bytearray(zipped({"orders.csv": TEXT}))
    packed[packed.index(b"PK\x01\x02") + 8] |= 1
    return bytes(packed)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("orders.csv.zip", zipped({"orders.csv": TEXT})),
        ("orders.zip", zipped({"orders.export": TEXT})),
        (
            "mac.zip",
            zipped({"a/": b"", "a/o.csv": TEXT, "__MACOSX/a/._o.csv": b"\0", "a.md": b"#"}),
        ),
        ("climbing.zip", zipped({"../../orders.csv": TEXT})),
        ("orders.csv.bz2", bz2.compress(TEXT)),
        ("orders.csv.xz", lzma.compress(TEXT)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_packed_table_is_read_as_the_plain_one(name, content, save, read, monkeypatch):
    plain = read(save(TEXT, "plain/orders.csv"))
    found = read(path := save(content, f"packed/{name}"))
    assert (found.frame.equals(plain.frame), found.lines) == (True, plain.lines)
    assert list(path.parent.iterdir()) == [path]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert read("-").frame.equals(plain.frame)


def test_a_zip_of_parts_is_a_folder(save, read):
    path = save(zipped({"day=10/a.csv": TEXT, "day=9/a.csv": TEXT}), "days.zip")
    frame = read(path).frame
    assert frame["day"].to_list() == [9] * 200 + [10] * 200
    parts = pickle.loads(pickle.dumps(open_table(path).partitions()))
    assert pl.concat(batch.written for part in parts for batch in part.batches(99)).equals(frame)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: zipped({"a.png": b"1", "b.png": b"2"}), "holds no table files"),
        (lambda: zipped({"a.csv": TEXT, "b.csv": b"x,y\n1,2\n"}), "cannot be one table"),
        (lambda: zipped({"orders.csv": TEXT})[:-40], "damaged or unfinished zip"),
        (locked, "locked by a password"),
        (lambda: bz2.compress(TEXT)[:-9], "unfinished bzip2"),
        (lambda: lzma.compress(TEXT)[:-30], "unfinished xz"),
        (tarred, "tar file; unpack it first"),
        (lambda: b"\x28\xb5\x2f\xfd" + TEXT, "Zstandard file; unpack it first"),
    ],
)
def test_an_archive_that_cannot_be_read_says_why(content, message, save, read):
    with pytest.raises(InputError, match=message):
        read(save(content(), "orders.packed"))


def test_a_zip_that_would_fill_the_disk_is_refused(save, read, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=len(TEXT) - 1))
    with pytest.raises(InputError, match="more than the temporary folder has free"):
        read(save(zipped({"orders.csv": TEXT}), "orders.zip"))
