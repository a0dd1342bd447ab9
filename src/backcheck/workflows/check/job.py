"""A whole check: tables -> their own checks -> the checks across them -> cells -> the baseline."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from backcheck.checks.catalogue import CHECKS
from backcheck.checks.rows import damaged_file
from backcheck.errors import InputError, overheard
from backcheck.evidence.suspects import RULE, Suspects
from backcheck.links import across as links
from backcheck.links.orphans import REPEATED_KEY
from backcheck.links.siblings import vouched
from backcheck.links.tables import Tables
from backcheck.parts import tag_of
from backcheck.report.check import CheckSummary
from backcheck.table.frames import PathLike, is_path
from backcheck.table.sources.addresses import shown
from backcheck.table.sources.databases.opening import is_connection
from backcheck.table.sources.folders import names_table
from backcheck.table.write.tables import TableWriter, check_format
from backcheck.workflows.check import baseline
from backcheck.workflows.check.baseline_file import read_baseline, write_baseline
from backcheck.workflows.check.cache import Cache
from backcheck.workflows.check.cells import Doubted, doubted_in, entries_of, settled, without
from backcheck.workflows.check.declared import Declared
from backcheck.workflows.check.gathering import Gathering, relative, table_at
from backcheck.workflows.check.own_checks import OwnCheck, own_checks
from backcheck.workflows.check.past import DEFAULT_NAME, Past, Since
from backcheck.workflows.check.pooled import find_among_siblings
from backcheck.workflows.check.reading import Library, is_our_output
from backcheck.workflows.check.settings import Settings, find_settings, folders_above
from backcheck.workflows.check.summary import summary_of
from backcheck.workflows.inputs import Inputs
from backcheck.workflows.outputs import check_outputs

KINDS = [*map(tag_of, CHECKS), damaged_file.KIND, RULE, *links.KINDS]


@dataclass(frozen=True)
class CheckOptions:
    config: PathLike | None = None
    baseline: PathLike | None = None
    writes_baseline: bool = False
    checks: Iterable[OwnCheck] = field(default_factory=tuple)
    schema: str | None = None
    cells: PathLike | None = None
    report: PathLike | None = None
    caches: bool = False


def run_check(given: Any, options: CheckOptions) -> tuple[CheckSummary, Inputs]:
    checks = own_checks(options.checks, KINDS)
    is_here = options.config is not None or _is_on_disk(given)
    settings = find_settings(options.config, [*KINDS, *checks]) if is_here else Settings(Path.cwd())
    past = _past(settings, options, is_here)
    with overheard():  # each table keeps its own notices
        gathering = Gathering(settings, options.schema or settings.values.get("schema"))
        gathering.add_all(given)
        declared = Declared.of(gathering)
        inputs = _check_outputs(gathering, options, past)
        library = Library(
            gathering, declared, checks, Cache.of_user() if options.caches else Cache(None)
        )
        library.read_all(is_whole_run=given is None)
        is_whole_run = given is None and (not past or past.root.is_relative_to(settings.root))
        summary = _judged(library, past, options.writes_baseline, is_whole_run)
    library.cache.save()
    if options.cells is not None:
        with TableWriter(options.cells) as writer:
            writer.write(summary.public_cells)
    if options.report is not None:
        summary.to_html(options.report)
    return summary, inputs


def _is_on_disk(given: Any) -> bool:
    """Frames have nothing to do with the folder that a program happens to run in."""
    is_list = isinstance(given, list | tuple) and all(map(is_path, given))
    return (given is None or is_path(given) or is_list) and not is_connection(given)


def _past(settings: Settings, options: CheckOptions, is_here: bool) -> Past | None:
    folders = [settings.root] if settings.file else folders_above(settings.root)
    near = (one / DEFAULT_NAME for one in folders if is_here)
    if options.baseline is not None:
        path = Path(options.baseline).expanduser()
    elif "baseline" in settings.values:
        path = Path(relative(settings.root / settings.values["baseline"], Path.cwd()))
    elif (nearest := next(filter(Path.is_file, near), None)) or options.writes_baseline:
        if not is_here:
            raise InputError("these tables are in no folder, so name the baseline's file")
        path = Path(relative(nearest or settings.root / DEFAULT_NAME, Path.cwd()))
    else:
        return None
    return Past(path, read_baseline(path, options.writes_baseline))


def _check_outputs(gathering: Gathering, options: CheckOptions, past: Past | None) -> Inputs:
    """What an earlier run wrote is not the user's table, so it is left out and may be replaced."""
    outputs = [None if str(options.cells) == "-" else options.cells, options.report]
    for name in gathering.names_at(past.path) if past else ():
        del gathering.tables[name]
    for name in gathering.names_at(Path(outputs[0])) if outputs[0] else ():
        if name in gathering.tables and is_our_output(gathering.tables[name]):
            del gathering.tables[name]
    files = dict.fromkeys(one.file.absolute() for one in gathering.tables.values() if one.file)
    read = [*(one for one in files if one.is_file()), *gathering.packages]
    read += [Path(gathering.settings.file.name)] if gathering.settings.file else []
    read += [gathering.settings.root / one for one in gathering.settings.rules_files]
    if past:
        (outputs if options.writes_baseline else read).append(past.path)
    inputs = Inputs(
        tuple(Path(one).absolute() for one in read), tuple(one for one in files if one.is_dir())
    )
    for output in filter(None, outputs):
        inputs.protect(output)
    check_outputs(outputs, ())
    for path in (Path(one) for one in outputs[:2] if one and Path(one).is_file()):
        if names_table(path) and not is_our_output(table_at(path), if_unreadable=True):
            raise InputError(
                f"cannot write {shown(path)}: it is another table; choose another name"
            )
    if options.cells is not None:
        check_format(options.cells)
    return inputs


def _judged(library: Library, past: Past | None, writes: bool, is_whole_run: bool) -> CheckSummary:
    profiles = library.profiles
    since = Since(past, library.gathering, profiles) if past else None
    matched = since.matched if since and not writes else {}
    linked = Tables(profiles, library.shelf.cells)
    stated = [*since.references()] if since and matched else []
    losses = since.losses() if since and matched else ()
    stated += library.declared.among(profiles, library.names)
    across = links.check_across(linked, stated)
    further: dict[str, list[Suspects]] = {}
    for name, one in (*across.found, *losses, *find_among_siblings(linked)):
        further.setdefault(name, []).append(one)
    own = [name for name in profiles if name not in library.declared.context]
    doubted = {
        name: some
        for name in own
        if (some := _doubted(library, name, further.get(name, ()), across))
    }
    for name, is_vouched in vouched(linked, {name: one.cells for name, one in doubted.items()}):
        doubted[name] = doubted[name]._replace(cells=doubted[name].cells.filter(~is_vouched))
    if since and writes:
        _write(since, library, across, doubted, is_whole_run)
    cells = {}
    for name, found in doubted.items():
        known: Any = writes
        if past and name in matched:
            each = partial(library.shelf.each, name)
            known = baseline.are_known(past.tables[matched[name]], profiles[name], found, each)
        cells[name] = found.cells.with_columns(is_known=known)
    return summary_of(library, own, cells, across.references, past.path if past else None, writes)


def _doubted(
    library: Library, name: str, further: Sequence[Suspects], across: links.Across
) -> Doubted | None:
    referring = [(column, REPEATED_KEY) for table, column in across.many_to_one if table == name]
    parts = [without(own, referring) for own in library.entries.get(name, [])]
    parts += [entries_of(further)] if further else []
    if not parts or not len(entries := without(pl.concat(parts), library.settings_of(name).skips)):
        return None

    def find() -> Doubted:
        source, columns = library.shelf.source(name), library.columns[name]
        work = partial(doubted_in, entries=settled(entries), source=source, columns=columns)
        return library.shelf.each(name, work)

    return library.cache.doubted(name, entries, find)


def _write(
    since: Since,
    library: Library,
    across: links.Across,
    doubted: dict[str, Doubted],
    is_whole_run: bool,
) -> None:
    tables = since.lasting(is_whole_run, library.declared.context)
    for name, profile in library.profiles.items():
        if name not in library.declared.context:
            firm = {(kind, column) for table, kind, column in across.firm if table == name}
            firm |= library.firm.get(name, set())
            each = partial(library.shelf.each, name)
            old = tables[since.keys[name]] = baseline.recorded(
                profile, doubted.get(name), firm, each
            )
            old.references = since.recorded(name, across)
    write_baseline(since.past.path, tables)
