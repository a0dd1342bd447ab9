"""A result as one self-contained HTML file, as a short piece for a notebook, or as JSON values."""

import base64
import hashlib
import os
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import msgspec
import polars as pl

from backcheck.report import charts, wording
from backcheck.table.write.atomic import replacing

if TYPE_CHECKING:
    import jinja2


class Page:
    """A result that shows itself. Its template sees it as `it`, and `brief` in a notebook."""

    _template: ClassVar[str]

    def to_html(self, path: str | os.PathLike[str]) -> None:
        """Write a page that opens offline and can be mailed."""
        page = self._page()
        with replacing(Path(path)) as draft:
            draft.write_text(page, encoding="utf-8")

    def _page(self) -> str:
        return render(self._template, self)

    def _repr_html_(self) -> str:
        return render(self._template, self, brief=True)


def render(template: str, it: Any, *, brief: bool = False) -> str:
    layout = "notebook.html" if brief else "page.html"
    return _templates().get_template(template).render(it=it, brief=brief, layout=layout)


@cache
def _templates() -> "jinja2.Environment":
    import jinja2

    loader = jinja2.PackageLoader("backcheck.report")
    templates = jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # The scan's content policy lets this one script run, by its hash, and nothing be fetched.
    parts = [name for name in loader.list_templates() if name.startswith("review/")]
    parts.sort(key=lambda name: name == "review/start.js")  # the others only declare
    script = "\n".join(loader.get_source(templates, name)[0] for name in parts)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    templates.globals.update(script=script, script_digest=digest, charts=charts)
    templates.filters.update(
        clipped=wording.clipped,
        shortened=wording.shortened,
        parted=wording.parted,
        visible=wording.visible,
        counted=wording.counted,
        listed=wording.listed,
        number=wording.number,
        percent=wording.percent,
        signed=wording.signed,
        commas="{:,}".format,
        records=lambda frame, most=None: frame[:most].to_dicts(),
    )
    return templates


def as_json(result: Any, *properties: str) -> dict[str, Any]:
    """These properties and the public fields."""
    names = [*properties, *(field.name for field in fields(result))]
    public = {name: getattr(result, name) for name in names if not name.startswith("_")}
    return json_values(public)


def json_values(values: Any) -> Any:
    """A table is a list of rows, and a number that is not finite is `None`."""
    return msgspec.json.decode(msgspec.json.encode(values, enc_hook=pl.DataFrame.to_dicts))
