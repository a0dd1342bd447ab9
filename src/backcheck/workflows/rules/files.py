"""Writing rules, or their export, so that nothing that a person wrote is lost."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from backcheck.errors import InputError, warn
from backcheck.table.sources.addresses import address_of, shown
from backcheck.table.sources.stores import exists, fetched
from backcheck.table.write.atomic import explaining, replacing


def write_file(out: Path, text: str) -> None:
    with replacing(out) as file:
        file.write_text(text, encoding="utf-8", newline="\n")
        _keep_earlier(out, file.read_bytes())


def check_folder(out: Path | None) -> None:
    if out is None or address_of(out):
        raise InputError("dbt takes a file for each test, so give a local folder to write them in")
    if out.exists() and not out.is_dir():
        raise InputError(f"cannot write {shown(out)}: it is a file, and dbt's tests need a folder")


def write_folder(out: Path, files: Mapping[str, str], opening: str) -> None:
    """An earlier export's files start with `opening`, and go. No other is touched."""
    with explaining(out):
        out.mkdir(parents=True, exist_ok=True)
        present = [one for one in out.glob("*.sql") if one.is_file()]
        ours = {one.name for one in present if _first_line(one) == opening}
        if taken := [name for name in files.keys() - ours if (out / name).exists()]:
            raise InputError(f"cannot write {shown(out / min(taken))}: no export of ours wrote it")
        for name, text in files.items():
            with replacing(out / name) as file:
                file.write_text(text, encoding="utf-8", newline="\n")
        for name in ours - files.keys():
            (out / name).unlink()


def _first_line(path: Path) -> str:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.readline()


def _keep_earlier(out: Path, drafted: bytes) -> None:
    """People edit this file by hand. Its copy takes a name that nothing else has."""
    if not (earlier := _content(out)) or earlier == drafted:
        return
    for number in count(1):
        kept = f"{out}.bak" if number == 1 else f"{out}.{number}.bak"
        if _created(kept, earlier) or (not Path(kept).is_symlink() and _holds(kept, earlier)):
            break
    warn(f"the earlier rules are kept in {shown(kept)}")


def _content(place: str | Path) -> bytes | None:
    if not (exists(address) if (address := address_of(place)) else Path(place).is_file()):
        return None
    with fetched(place) as file:
        return Path(file).read_bytes()


def _holds(place: str, content: bytes) -> bool:
    with suppress(PermissionError):  # it is someone else's copy
        return _content(place) == content
    return False


def _created(place: str, content: bytes) -> bool:
    """False if the name is taken."""
    if address := address_of(place):
        if exists(address):
            return False
    else:
        try:
            # For its owner alone: the original's mode could mean more under another group.
            Path(place).touch(0o600, exist_ok=False)
        except FileExistsError:
            return False
    with replacing(place) as copy:
        copy.write_bytes(content)
    return True
