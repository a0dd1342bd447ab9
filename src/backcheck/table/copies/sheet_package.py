"""The parts of an .xlsx file around one sheet: finding them, and writing them back."""

import posixpath
import re
import shutil
import zipfile
from collections.abc import Mapping
from functools import cached_property
from typing import IO
from urllib.parse import unquote

from backcheck.table.copies.xml_text import Document, Patch

_FORMULA = re.compile(rb"<(?:\w+:)?(?:f|formula[12]?|calculatedColumnFormula)[\s>/]")
_MAIN_TYPES = {".xlsx": b"spreadsheetml.sheet.main+xml", ".xlsm": b"sheet.macroEnabled.main+xml"}
# The order of a workbook's elements is fixed, and these come before the one on calculation.
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")


def is_package(file: IO[bytes], suffix: str) -> bool:
    """Of the kind that a spreadsheet expects under this suffix."""
    if suffix not in _MAIN_TYPES or not zipfile.is_zipfile(file):
        return False
    with zipfile.ZipFile(file) as archive:
        types = "[Content_Types].xml"
        return types in archive.namelist() and _MAIN_TYPES[suffix] in archive.read(types)


class Package:
    def __init__(self, archive: zipfile.ZipFile, sheet: str) -> None:
        self._archive = archive
        self.names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        (self.book_part,) = self.linked("", "officeDocument")
        self.book = self.document(self.book_part)
        self.book_root = self.book.root()
        sheets = [one.attributes for one in self.book_root.below("sheet")]
        self.sheet_place = [one["name"] for one in sheets].index(sheet)
        self.sheet_part = self.links(self.book_part)[sheets[self.sheet_place]["id"]][1]

    @property
    def counts_from_1904(self) -> bool:
        settings = self.book_root.below("workbookPr")
        return any(one.attributes.get("date1904") in ("1", "true") for one in settings)

    @cached_property
    def has_formulas(self) -> bool:
        """In a cell, a chart, a table, or a rule for formats or for entries."""
        parts = (name for name in self.names.values() if name.lower().endswith(".xml"))
        return any(_FORMULA.search(self._archive.read(name)) for name in parts)

    def document(self, part: str) -> Document:
        return Document(self._archive.read(part))

    def links(self, part: str) -> dict[str, tuple[str, str]]:
        """By id: the kind of each, and the part that it leads to, if that is in the file."""
        folder, name = posixpath.split(part.replace("\\", "/"))
        listed = self.names.get(posixpath.join(folder, "_rels", f"{name}.rels").lower())
        found = {}
        for link in self.document(listed).root().children if listed else ():
            about = link.attributes
            target = posixpath.normpath(posixpath.join("/", folder, about["Target"]))[1:].lower()
            own = self.names.get(target) or self.names.get(unquote(target), "")
            found[about["Id"]] = about["Type"].rpartition("/")[2], own
        return found

    def linked(self, part: str, kind: str) -> list[str]:
        return [target for own, target in self.links(part).values() if own == kind and target]

    def recalculating(self) -> Patch:
        """For the workbook's part, so that a spreadsheet runs every formula on opening."""
        for element in self.book_root.children:
            if element.name == "calcPr":
                is_set = element.attributes.get("fullCalcOnLoad") == "1"
                return self.book.setting(element, fullCalcOnLoad="1" if is_set else "true")
        # Written as 1, it is the sign of a program that saved no results, and ours were saved.
        last = [one for one in self.book_root.children if one.name in _BEFORE_CALCULATION][-1]
        at = self.book.stop(last)
        return at, at, b'<%bcalcPr fullCalcOnLoad="true"/>' % self.book.prefix(last)

    def write(self, out: IO[bytes], changed: Mapping[str, bytes]) -> None:
        with zipfile.ZipFile(out, "w") as archive:
            archive.comment = self._archive.comment
            for entry in self._archive.infolist():
                own = zipfile.ZipInfo(entry.filename, entry.date_time)  # without stale sizes
                own.compress_type, own.external_attr = entry.compress_type, entry.external_attr
                if entry.filename in changed:
                    archive.writestr(own, changed[entry.filename])
                    continue
                with self._archive.open(entry) as old, archive.open(own, "w") as new:
                    shutil.copyfileobj(old, new)
