"""Finds the command, and turns every failure into a message and an exit code."""

import os
import sys
from collections.abc import Sequence
from copy import copy
from importlib import import_module
from itertools import takewhile
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from idkmesh_ledger import __version__
from idkmesh_ledger.cli import output
from idkmesh_ledger.cli.systems import expanded
from idkmesh_ledger.user.console import StoppedError
from idkmesh_ledger.user.flags import on_command_line

_HELP = """Freeze a benchmark before its outcomes exist, and let anyone check that you did.

Start with `new ITEMS`, `freeze cohort.toml`, `append outcome`, `verdict` and `verify-chain`.

Exit codes: 0 done or verified, 1 refused or failed, 2 bad usage or input, 3 could not tell.
"""
_GROUPS = {
    "append": "Record a cohort, a plan, outcomes, or what was learnt about them.",
    "key": "Make keys, and say which may sign what.",
}
# By the panel of the help page: the module of the commands, and their names.
_COMMANDS = {
    "Define": {"authoring": ["new", "init", "calibrate", "freeze", "check"]},
    "Record": {
        "append": [
            f"append {kind}"
            for kind in [
                "cohort",
                "plan",
                "amendment",
                "arm",
                "withdrawal",
                "outcome",
                "reveal",
                "disclosure",
                "burn",
                "supersession",
                "redaction",
                "upgrade",
            ]
        ],
        "drawing": ["append draw"],
        "running": ["run"],
        "concluding": ["verdict"],
        "gating": ["gate"],
    },
    "Keep a leaderboard": {
        "keeping": ["submit", "append submission", "append standings", "serve"],
        "leaderboard": ["leaderboard"],
    },
    "Check": {
        "verifying": ["verify-chain", "reproduce", "report", "prove"],
        "outcomes": ["outcomes"],
    },
    "Share": {
        "sharing": ["anchor", "cosign", "export", "clone", "rejoin"],
        "key": [f"key {verb}" for verb in ("new", "list", "add", "roles", "rotate", "revoke")],
    },
    "Look": {"browsing": ["status", "log", "show", "cat"]},
}
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"idkmesh-ledger {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def _label_no_switch(params: Sequence[object]) -> None:
    """Newer typers put <bool> beside a switch in the help, as if it took a value."""
    for param in params:
        if isinstance(param, TyperOption) and param.is_flag:
            param.metavar = ""


class _Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _label_no_switch(self.get_params(ctx))
        super().format_help(ctx, formatter)


class _Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _label_no_switch(self.get_params(ctx))
        super().format_help(ctx, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Parse as usual, but refuse a repeated option, and expand patterns in lists of files."""
        self._refuse_repeated_options(ctx, args)
        rest = super().parse_args(ctx, args)
        # Only lists of files: Windows does not say whether any other word was in quotes.
        for name in (str(param.name) for param in self.params if param.metavar == "FILE..."):
            ctx.params[name] = [file for word in ctx.params[name] or () for file in expanded(word)]
        output.console.given_place = ctx.params.get("place") or ctx.params.get("copy")
        output.console.given_key = ctx.params.get("key")
        return rest

    def _refuse_repeated_options(self, ctx: Any, args: list[str]) -> None:
        """Left alone, the parser keeps only the last value of an option that takes one."""
        listing = copy(self)  # whose options keep every value
        listing.params = [copy(param) for param in self.params]
        for param in listing.params:
            param.multiple = isinstance(param, TyperOption) and not param.is_flag
        given = listing.make_parser(ctx).parse_args(list(args))[0]
        for option in self.params:
            if not isinstance(option, TyperOption) or option.multiple:
                continue
            values = given.get(str(option.name))
            if isinstance(values, list) and len(set(values)) > 1:
                # The values are not repeated, since one may be a key's text.
                ctx.fail(
                    f"{option.opts[0]} is given more than once, and takes one value. Keep one."
                )


def _is_named(command: str, arguments: Sequence[str]) -> bool:
    words = command.split()
    return list(arguments[: len(words)]) == words


def build_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """The command line. If the arguments name a command it has only that one, to start sooner."""
    commands = [
        (name, module, panel)
        for panel, modules in _COMMANDS.items()
        for module, names in modules.items()
        for name in names
    ]
    named = [
        (name, module, panel) for name, module, panel in commands if _is_named(name, arguments)
    ]
    app = typer.Typer(
        cls=_Group,
        add_completion=False,
        help=_HELP,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    if _is_named("--version", arguments):
        return app
    groups = {"": app}
    for name, module, panel in named or commands:
        group, _, verb = name.rpartition(" ")
        if group not in groups:
            groups[group] = typer.Typer(cls=_Group, help=_GROUPS[group])
            app.add_typer(groups[group], name=group, rich_help_panel=panel)
        function_name = name.replace(" ", "_").replace("-", "_")
        function = getattr(import_module(f"{__package__}.{module}"), function_name)
        own_panel = None if group else panel
        groups[group].command(verb, cls=_Command, rich_help_panel=own_panel)(function)
    return app


def _options_last(arguments: list[str]) -> list[str]:
    """`--ledger X status` means `status --ledger X`."""
    early: list[str] = []
    common = ("--json", "--dry-run", "--ledger", "--key")
    while arguments and arguments[0].partition("=")[0] in common:
        width = 2 if arguments[0] in ("--ledger", "--key") else 1
        early += arguments[:width]
        arguments = arguments[width:]
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return [*arguments[:end], *early, *arguments[end:]]


def _discard_output() -> None:
    """Send further output nowhere: Python flushes once more as it ends, and would fail again."""
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _run(given: list[str]) -> int:
    try:
        command = typer.main.get_command(build_app(given))
        return int(command.main(given, "idkmesh-ledger", standalone_mode=False) or 0)
    except SystemExit as ending:
        # typer and rich both turn a closed pipe into exit 1, which here means "refused".
        if isinstance(ending.__context__, BrokenPipeError):
            raise ending.__context__ from None
        raise
    except (KeyboardInterrupt, typer.Abort):
        return _INTERRUPTED
    except StoppedError as error:
        output.say(str(error), sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        raise
    except Exception as error:
        findings, code = output.failure(error)
        output.fail(findings)
        return code
    finally:
        output.console.end_progress()


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, by default that of `sys.argv`, and return its exit code."""
    given = _options_last(list(sys.argv[1:] if arguments is None else arguments))
    our_words = takewhile(lambda word: word != "--", given)  # the rest is the command of `run`
    output.begin(as_json="--json" in our_words)
    if not given or (len(given) == 1 and given[0] in _GROUPS):
        given.append("--help")
    try:
        with on_command_line():
            code = _run(given)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return _PIPE_CLOSED
    except OSError as error:
        output.say(f"error (unavailable): cannot write the output: {error.strerror}", sys.stderr)
        _discard_output()
        return 3
    return code
