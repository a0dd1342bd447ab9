"""Which of a table, texts or a sparse matrix a guard was given to fit on."""

from typing import Any

from scipy.sparse import issparse

from backcheck.errors import InputError
from backcheck.guard.adapters.detectors import is_ours, thawed
from backcheck.guard.adapters.layout import Layout
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.adapters.texts import is_texts, texts_frame
from backcheck.guard.labels import name_of
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.source import is_stored

# Up to here a sparse matrix is likelier an encoded table than counts of words, and is read as one.
_NARROW = 256


def rows_to_fit(guard: Any, model: Any, detector: Any, table: Any, schema: Schema | None) -> Rows:
    """Where the caller brings both models, the rows may be anything that those take."""
    if schema is None:
        schema, table = _read(guard, model, detector, table)
    if detector is not None and is_ours(detector) and not (schema and schema.features):
        raise InputError(
            f"A {type(thawed(detector)).__name__} needs a table of numbers, categories or dates. "
            "For text or sparse rows, leave detector out, or pass a pipeline that takes them."
        )
    borrows = not isinstance(model, str | None) or not is_ours(detector)
    if not borrows and not is_texts(table) and model != "precomputed":
        return Rows(table, schema)
    theirs = detector if isinstance(model, str | None) else model
    return Rows(table, schema, Layout.of(table, schema, thawed(theirs)))


def _read(guard: Any, model: Any, detector: Any, table: Any) -> tuple[Schema | None, Any]:
    if is_texts(table):
        texts = texts_frame(table, name := name_of(table) or "text")
        return Schema.infer(texts, kinds={name: "text"}), table
    if issparse(table):
        if table.ndim != 2 or not all(table.shape):
            raise InputError(
                f"The sparse matrix has shape {table.shape}: it needs rows and columns."
            )
        is_table = table.shape[1] <= _NARROW and (detector is None or not is_ours(detector))
        return guard._read(table.toarray())[0] if is_table else None, table.tocsr()
    try:
        return guard._read(table)
    except InputError:
        if guard.kinds or guard.ignore or is_stored(table) or model is None or is_ours(detector):
            raise
        return None, table
