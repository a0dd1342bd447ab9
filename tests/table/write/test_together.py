"""Outputs land together or not at all, and are no more readable than they should be."""

import os
import stat
import struct
from contextlib import nullcontext
from pathlib import Path

import pytest
from fsspec.implementations.memory import MemoryFileSystem

from backcheck.errors import InputError
from backcheck.table.sources import stores
from backcheck.table.write.atomic import replacing, replacing_folder
from backcheck.table.write.together import replacing_together

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


@pytest.fixture(autouse=True)
def _ordinary_umask():
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def contents(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_text() for p in folder.rglob("*")}


def made(path, permissions, text="old"):
    path.write_text(text)
    path.chmod(permissions)
    return path


def write_both(folder, **how):
    with replacing_together([folder / "log.csv", folder / "copy.csv"], **how) as drafts:
        for draft in drafts:
            draft.write_text("new")


@pytest.mark.parametrize("fault", [OSError(5, "Input/output error"), KeyboardInterrupt()])
@pytest.mark.parametrize("earlier", [[], ["log.csv"], ["log.csv", "copy.csv"]])
@pytest.mark.parametrize("has_links", [True, False])
def test_a_fault_after_any_step_leaves_all_as_it_was(
    tmp_path, monkeypatch, fault, earlier, has_links
):
    for name in earlier:
        made(tmp_path / name, 0o644)
    before, left = contents(tmp_path), [0]

    def failing(move):
        def moved(source, target):
            move(source, target)
            left[0] -= ".stopped" not in str(target)
            if left[0] == 0:
                left[0] = -1
                raise fault

        return moved

    def no_link(*_):
        raise PermissionError

    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, failing(getattr(os, name)))
    if not has_links:
        monkeypatch.setattr(os, "link", no_link)
    for step in range(1, 3 + len(earlier) * (not has_links)):
        left[0] = step
        with pytest.raises((InputError, KeyboardInterrupt)):
            write_both(tmp_path)
        assert contents(tmp_path) == before
    write_both(tmp_path)
    assert contents(tmp_path) == {"log.csv": "new", "copy.csv": "new"}


@pytest.mark.parametrize("permissions", [0o600, 0o640, 0o664])
def test_a_file_keeps_its_permissions_and_its_draft_is_private(tmp_path, permissions):
    target = made(tmp_path / "copy.csv", permissions)
    with replacing(target) as draft:
        assert mode(draft) == 0o600
    assert mode(target) == permissions
    with replacing_together([target]) as (draft,):
        draft.write_text("new")
        (hidden,) = set(tmp_path.iterdir()) - {target}
        assert mode(hidden) & 0o044 <= permissions & 0o044
    assert mode(target) == permissions


@pytest.mark.parametrize(("given", "due"), [(0o600, 0o600), (0o640, 0o640), (0o444, 0o644)])
def test_no_output_is_more_readable_than_a_private_input(tmp_path, given, due):
    made(tmp_path / "log.csv", 0o644)
    write_both(tmp_path, private=[made(tmp_path / "table.csv", given)])
    assert [mode(tmp_path / name) for name in ("log.csv", "copy.csv")] == [due, due]


def test_a_folder_and_its_parts_stay_private(tmp_path):
    (folder := tmp_path / "rows.csv").mkdir(0o750)
    made(folder / "part-00000.csv", 0o600)
    with replacing_folder(folder, 2) as parts:
        (hidden,) = set(tmp_path.iterdir()) - {folder}
        assert mode(hidden) == 0o700
        for part in parts:
            part.write_text("new")
    assert [mode(path) for path in [folder, *folder.iterdir()]] == [0o700, 0o600, 0o600]


@as_root
def test_another_group_is_kept_or_shut_out(tmp_path):
    os.chown(table := made(tmp_path / "table.csv", 0o640), 1234, 5678)
    write_both(tmp_path, private=[table])
    assert mode(tmp_path / "copy.csv") == 0o600
    with replacing(table):
        pass
    assert (table.stat().st_uid, table.stat().st_gid, mode(table)) == (1234, 5678, 0o640)


def test_a_list_of_readers_is_not_widened_to_the_group(tmp_path):
    entries = [(1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1)]  # one more user
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    table = made(tmp_path / "table.csv", 0o600)
    try:
        os.setxattr(table, "system.posix_acl_access", acl)
    except (OSError, AttributeError):
        pytest.skip("this disk has no access lists")
    write_both(tmp_path, private=[table])
    assert mode(tmp_path / "copy.csv") == 0o600
    with replacing(table):
        pass
    assert os.getxattr(table, "system.posix_acl_access") == acl


@pytest.mark.parametrize("earlier", [{}, {"log.csv": b"old", "copy.csv": b"old"}])
def test_an_upload_is_taken_back_if_the_next_one_fails(monkeypatch, earlier):
    class Store(MemoryFileSystem):
        store, pseudo_dirs, cachable = {}, [""], False

        def put_file(self, file, key):
            if key.endswith("copy.csv"):
                raise InputError("access was refused")
            super().put_file(file, key)

    def upload_both():
        with replacing_together(["s3://shop/log.csv", "s3://shop/copy.csv"]) as drafts:
            for draft in drafts:
                draft.write_text("new")

    store = Store()
    store.pipe({f"/shop/{name}": data for name, data in earlier.items()})
    monkeypatch.setattr(stores, "_client", lambda address: nullcontext((store, address[4:])))
    with pytest.raises(InputError, match=r"cannot write s3://shop/copy\.csv"):
        upload_both()
    assert {Path(key).name: store.cat(key) for key in store.store} == earlier


def test_an_error_names_the_output_and_not_its_draft(tmp_path, monkeypatch):
    def fill_the_disk():
        with replacing_together(["copy.csv"]) as (draft,), replacing(draft):
            raise OSError(28, "No space left on device")

    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"^cannot write copy.csv: No space left on device$"):
        fill_the_disk()
    assert not list(Path().iterdir())
