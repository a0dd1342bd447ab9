"""Whether a copy can have the format that its name asks for, and what it then leaves behind."""

from pathlib import Path, PurePath

from backcheck.engines.base import Engine
from backcheck.engines.local import LocalEngine
from backcheck.errors import InputError
from backcheck.table.copies.original import Original
from backcheck.table.frames import PathLike
from backcheck.table.sources.addresses import shown
from backcheck.table.sources.folders import suffix_of
from backcheck.table.sources.source import Source
from backcheck.table.text import printable, quoted
from backcheck.table.write.atomic import check_replaceable
from backcheck.table.write.tables import check_format


def check_copy(engine: Engine, out: PathLike) -> None:
    """Once the table is open, since any name that suits its own format will do."""
    if Original.of(engine.source, out):
        if Path(out).is_dir():
            raise InputError(f"cannot write {shown(out)}: it is a folder")
        return
    try:
        check_format(out)
    except InputError as error:
        if suffix_of(PurePath(out)) not in _suffixes(engine.source) - {""}:
            raise
        name, advice = printable(engine.source.name), str(error).rpartition("; ")[2]
        raise InputError(
            f"{name} cannot be copied in its own format, so {shown(out)} needs another; {advice}"
        ) from None
    if not isinstance(engine, LocalEngine):
        check_replaceable(Path(out))


def what_is_left_behind(source: Source, out: PathLike) -> str | None:
    """For a copy that is written anew, where its user may expect one in the input's format."""
    if sheet := getattr(source._files[0].reader, "sheet", None):
        which = f"sheet {quoted(sheet)}" if len(source.files) == 1 else "one sheet of each workbook"
        return f"the copy has only the values of {which}: no formulas, formats or other sheets"
    if suffix_of(PurePath(out)) in _suffixes(source):
        return "the copy was written anew: it has the input's cells, but not its layout or metadata"
    return None


def _suffixes(source: Source) -> set[str]:
    return {suffix_of(PurePath(name)) for name in (source.name, *source.files)}
