"""The list of commands. Each imports its workflow only when it runs, so `--help` is instant."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import signature
from typing import Any

import click

from backcheck.cli.check import check
from backcheck.cli.declaring import declared
from backcheck.cli.drift import drift
from backcheck.cli.evaluate import evaluate
from backcheck.cli.fit import fit
from backcheck.cli.fix import fix
from backcheck.cli.info import info
from backcheck.cli.predict import predict
from backcheck.cli.rules import rules
from backcheck.cli.scan import scan
from backcheck.cli.shell import INTERRUPTED, command
from backcheck.table.sources.secrets import scrubbed

COMMANDS: list[Callable[..., None]] = [check, scan, fix, rules, fit, predict, evaluate, drift, info]
_TYPED = "backcheck.typed"


@contextmanager
def _own_endings(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        ctx.exit(INTERRUPTED)  # the library would exit with 1, which here means errors
    except click.UsageError as error:
        # It repeats the word that it did not expect, which may be an address.
        words = ctx.meta[_TYPED]
        values = [word.partition("=")[2] for word in words if word.startswith("-")]
        said = scrubbed(error.message, sorted([*words, *values], key=len, reverse=True))
        vars(error)["message"] = said
        raise


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_TYPED] = list(args)
        with _own_endings(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _own_endings(ctx):
            return super().invoke(ctx)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


class _Command(click.Command):
    def __init__(self, function: Callable[..., None]) -> None:
        parameters = list(map(declared, signature(function).parameters.values()))
        super().__init__(function.__name__, None, function, parameters, function.__doc__)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Of an option that is given twice, the library would drop the first in silence."""
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, count in Counter(given).items():
            if count > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                ctx.fail(f"{option.opts[0]} is given {count} times, and takes only one value")
        return super().parse_args(ctx, args)


app = _Commands(
    "backcheck",
    [_Command(command(function)) for function in COMMANDS],
    help="A linter for tables, and a guard that stops a model from guessing.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
click.version_option(package_name="backcheck", message="backcheck %(version)s")(app)
