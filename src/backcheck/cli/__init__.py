"""Options, progress and messages."""


def main() -> None:
    from backcheck.cli.app import app

    app(prog_name="backcheck")
