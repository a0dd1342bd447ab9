"""The list of commands. Each imports its workflow only when it runs, so `--help` is instant."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from backcheck.cli.check import check
from backcheck.cli.drift import drift
from backcheck.cli.evaluate import evaluate
from backcheck.cli.fit import fit
from backcheck.cli.fix import fix
from backcheck.cli.info import info
from backcheck.cli.predict import predict
from backcheck.cli.rules import rules
from backcheck.cli.scan import scan
from backcheck.cli.shell import command
from backcheck.table.sources.secrets import scrubbed

COMMANDS: list[Callable[..., None]] = [check, scan, fix, rules, fit, predict, evaluate, drift, info]
_TYPED = "backcheck.typed"


@contextmanager
def _without_secrets(ctx: Any) -> Iterator[None]:
    """A message on usage repeats the word that it did not expect, which may be an address."""
    try:
        yield
    except typer.TyperException as error:
        words = ctx.meta[_TYPED]
        values = [word.partition("=")[2] for word in words if word.startswith("-")]
        error.message = scrubbed(error.message, sorted([*words, *values], key=len, reverse=True))
        raise


class _Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta[_TYPED] = list(args)
        with _without_secrets(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with _without_secrets(ctx):
            return super().invoke(ctx)


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Of an option that is given twice, the library would drop the first in silence."""
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, count in Counter(given).items():
            if count > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                ctx.fail(f"{option.opts[0]} is given {count} times, and takes only one value")
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=_Commands,
    help="Find the rows that don't belong, say why, and stop classifiers from guessing.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"backcheck {version('backcheck')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


for function in COMMANDS:
    app.command(cls=_Command)(command(function))
