"""Class labels: checking them, numbering them, and keeping their type through a model file."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import DataConversionWarning

from backcheck.errors import InputError, warn
from backcheck.parts import Floats, Ints, Part, lazy, require

MAX_CLASSES = 1000  # a column with more is nearly always an identifier or a quantity
ONE_CLASS = "foreground"

_MANY_NUMBERS = 30  # abalone, with 28 counts of rings, is still a usual set for classifiers
_FEW_EACH = 10  # rows
_TYPES = {"str", "object", "bool", "float16", "float32", "float64"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


class Labels(Part, tag="labels", frozen=True):
    """The classes, in the order of the probability columns."""

    values: tuple[str | bool | int | float, ...]
    dtype: str

    def __post_init__(self) -> None:
        require(self.dtype in _TYPES, "labels have an unknown type")
        require(0 < len(set(self.values)) == len(self.values), "labels are missing or repeated")
        require(len({type(value) for value in self.values}) == 1, "labels differ in type")
        try:
            kept = tuple(self.array.tolist()) == self.values
        except OverflowError:
            kept = False
        require(kept, "a label does not fit its type")

    @classmethod
    def of(cls, y: Any) -> tuple["Labels", Ints]:
        """The sorted classes of `y`, and each row's position among them."""
        classes, codes = np.unique(as_labels(y), return_inverse=True)
        if len(classes) > MAX_CLASSES:
            raise InputError(
                f"{_title(y)} has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}. "
                "Is it an identifier or a quantity?"
            )
        _warn_if_quantity(classes, codes, _title(y))
        return cls.listing(classes), codes.astype(np.int64)

    @classmethod
    def listing(cls, classes: Any) -> "Labels":
        classes = np.asarray(classes)
        values = (v.item() if isinstance(v, np.generic) else v for v in classes.tolist())
        return cls(tuple(values), "str" if classes.dtype.kind == "U" else classes.dtype.name)

    @lazy
    def array(self) -> np.ndarray:
        return np.array(self.values, dtype=self.dtype)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def may_be_codes(self) -> bool:
        """Whether these may be a `LabelEncoder`'s numbers for other labels."""
        return (
            self.dtype == np.dtype(np.intp).name
            and 0 <= self.array.min() <= self.array.max() < MAX_CLASSES
        )

    def codes(self, labels: np.ndarray) -> Ints:
        """Each label's position among the classes."""
        distinct, inverse = np.unique(labels, return_inverse=True)
        return np.array([self.code(label) for label in distinct.tolist()], np.int64)[inverse]

    def code(self, label: Any) -> int:
        if label not in self.values:
            known = ", ".join(map(repr, self.values[:10])) + (", ..." if len(self) > 10 else "")
            raise InputError(f"{label!r} is not one of the classes, which are {known}.")
        return self.values.index(label)

    def named(self, label: Any) -> int:
        """As `code`, but text stands for the label that reads so, as on a command line."""
        if isinstance(label, str) and label not in self.values and self.array.dtype.kind in "biuf":
            typed = label.strip().casefold()
            own = (v for v in self.values if typed in (str(v).casefold(), str(int(v))))
            label = next(own, label)
        return self.code(label)

    def with_abstention(self, label: Any) -> np.ndarray:
        """The classes and then `label`, in one array of the classes' type."""
        label = label.item() if isinstance(label, np.generic) else label
        kind, given = type(self.values[0]), f"abstain_label={label!r}"
        if kind is bool:
            raise InputError(
                f"{given} cannot stand beside True and False, which leave no third value: "
                "make the labels text, or 0 and 1 with abstain_label=-1."
            )
        if type(label) is not kind and not (kind is float and type(label) is int):
            name, example = ("text", '"review"') if kind is str else ("numbers", "-1")
            raise InputError(
                f"{given} would change the type of the labels, which are {name} such as "
                f"{self.values[0]!r}: use one of that type, such as {example}."
            )
        if label in self.values:
            raise InputError(f"{given} is one of the classes: choose a value that is not.")
        dtype = self.dtype
        if kind is int and not np.iinfo(dtype).min <= int(label) <= np.iinfo(dtype).max:
            dtype = "int64"
        try:
            return np.array([*self.values, label], dtype)
        except OverflowError:
            raise InputError(f"{given} and the labels fit no one type of whole number.") from None


def name_of(y: Any) -> str | None:
    name = getattr(y, "name", None)
    return name if isinstance(name, str) and name else None


def one_a_row(y: np.ndarray, thing: str) -> np.ndarray:
    """A single column is taken too, with the warning that scikit-learn gives."""
    if y.ndim == 2 and y.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=3)
        y = y.ravel()
    if y.ndim != 1:
        raise InputError(f"y should be a 1d array of one {thing} a row, not of shape {y.shape}.")
    return y


def as_labels(y: Any) -> np.ndarray:
    """One label a row, none of them blank, and all of one type."""
    labels = np.asarray(y)
    is_listed_text = labels.dtype.kind == "U" and isinstance(y, list | tuple)
    if is_listed_text and not all(isinstance(label, str | list) for label in y):
        labels = np.array(y, dtype=object)  # NumPy would turn a NaN into "nan"
    labels = one_a_row(labels, "label")
    blanks = np.flatnonzero(_blank(labels))
    if len(blanks):
        raise InputError(
            f"{_title(y)} is blank (NaN) in {len(blanks):,} row(s), first at row {blanks[0]} "
            "counting from 0. Label those rows or leave them out."
        )
    return _of_one_type(labels, _title(y))


def _blank(labels: np.ndarray) -> Any:
    if labels.dtype.kind == "O":  # pandas's NA is neither equal nor unequal to itself
        return [v is None or (v == v) not in {True} or not str(v).strip() for v in labels.tolist()]
    if labels.dtype.kind == "U":
        return np.strings.strip(labels) == ""
    return labels != labels


def _of_one_type(labels: np.ndarray, title: str) -> np.ndarray:
    if labels.dtype.kind in "OT":
        are_text = {isinstance(label, str) for label in labels}
        if len(are_text) > 1:
            raise InputError(f"Unknown label type: {title} mixes text with other values.")
        labels = labels.astype(object) if True in are_text else np.array(labels.tolist())
        if True in are_text:
            return labels
    if labels.dtype.kind == "c":
        raise InputError("Complex data not supported")
    if labels.dtype.kind not in "Ubiuf":
        raise InputError(f"Unknown label type: {title} must hold text, whole numbers or booleans.")
    if labels.dtype.kind == "f" and not np.all(np.isfinite(labels) & (labels == np.floor(labels))):
        raise InputError(
            f"Unknown label type: {title} is continuous (it holds fractions or infinity), "
            "and this guard needs classes. BackgroundCheckRegressor predicts numbers."
        )
    return labels


def is_quantity(numbers: Floats, counts: Ints) -> bool:
    """Of distinct labels. Classes are numbered without gaps, and have many rows each."""
    has_gaps = len(numbers) and np.ptp(numbers) > 2 * len(numbers)
    return len(numbers) >= _MANY_NUMBERS and bool(has_gaps or np.median(counts) < _FEW_EACH)


def _warn_if_quantity(classes: np.ndarray, codes: Ints, title: str) -> None:
    try:
        numbers = classes.astype(np.float64)
    except ValueError:
        if len(classes) >= _MANY_NUMBERS and (once := np.mean(np.bincount(codes) == 1)) > 0.5:
            warn(
                f"{title} holds {len(classes):,} different texts, {once:.0%} of them in one row "
                "only. Each is taken for a class; for an amount, write it as a bare number."
            )
        return
    if is_quantity(numbers, np.bincount(codes)):
        warn(
            f"{title} holds {len(classes):,} different numbers, which looks like regression. This "
            "guard takes each for a class of its own: for amounts, use BackgroundCheckRegressor."
        )


def _title(y: Any) -> str:
    return f"The label column {name_of(y)!r}" if name_of(y) else "y"
