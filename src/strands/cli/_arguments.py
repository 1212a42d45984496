"""The command line."""

from __future__ import annotations

import argparse
import math
import os
import re
from collections.abc import Sequence
from datetime import datetime
from typing import NoReturn

from ..approvals._answering import WAIT_SECONDS
from ..approvals._notifications import VERDICTS
from . import _serve
from ._factory import STORE_VARIABLE

AGENT_VARIABLE = "STRANDS_APPROVALS_AGENT"
WEBHOOK_VARIABLE = "STRANDS_APPROVALS_WEBHOOK"
SECRET_VARIABLE = "STRANDS_APPROVALS_WEBHOOK_SECRET"

_READING = {
    "list": "show what is waiting in every session",
    "show": "show one question whole",
    "log": "show who answered what, and what came of it",
}
_ACTING = {
    "approve": "let the tool run",
    "reject": "refuse a question of any kind",
    "answer": "give a value to a question that is no approval",
    "continue": "take up a resume or a turn that was cut short, or tell the agent of an expiry",
    "abandon": "give up the whole pause that a question is part of",
    "review": "walk through what is waiting, at a terminal",
    "serve": "run the approvals page on this machine",
}
_WATCHING = {"watch": "tell of questions, fire deadlines, and continue runs whose worker has died"}
_EXIT_CODES = "exit codes: 0 done, 1 error, 2 wrong command line, 3 paused again, 4 somebody else was first"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Hide the password of a database URL. argparse quotes any argument that it does not expect."""
        message = re.sub(r"://.*@", "://***@", message)
        super().error(re.sub(r"password=[^&'\s]+", "password=***", message))


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    defaults = argparse.Namespace(
        store=os.environ.get(STORE_VARIABLE),
        agent=os.environ.get(AGENT_VARIABLE),
        session=None,
        by=None,
        wait=WAIT_SECONDS,
    )
    args = parser.parse_args(arguments, defaults)
    if not args.store:
        parser.error(f"say where the sessions are, with --store or {STORE_VARIABLE}")
    if args.command in _ACTING and not args.agent:
        parser.error(f"{args.command} resumes the agent, so it needs --agent module:factory or {AGENT_VARIABLE}")
    return args


def _parser() -> argparse.ArgumentParser:
    # These may stand before or after the command. With a default, the later parser would undo the earlier.
    shared = _Parser(add_help=False, argument_default=argparse.SUPPRESS)
    shared.add_argument("--store", metavar="DIR|URL", help=f"a folder, or an S3 or database URL (${STORE_VARIABLE})")
    shared.add_argument(
        "--agent", metavar="MODULE:FACTORY", help=f"builds the agent from a session id (${AGENT_VARIABLE})"
    )
    shared.add_argument("--session", metavar="SESSION_ID", help="read only this session")
    shared.add_argument("--by", metavar="NAME", help="who answers, for the log (default: your user name)")
    parser = _Parser(
        "strands-approvals",
        description="See and answer what your agents are waiting for.",
        epilog=_EXIT_CODES,
        parents=[shared],
    )
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands = {
        name: subparsers.add_parser(name, help=text, description=text, epilog=_EXIT_CODES, parents=[shared])
        for name, text in {**_READING, **_ACTING, **_WATCHING}.items()
    }
    for name in commands.keys() - {"list", "log", "review", "serve", "watch"}:
        commands[name].add_argument("id", metavar="ID", help="from `list`; its first four characters do if unique")
    for name in _READING:
        commands[name].add_argument("--json", action="store_true", help="print JSON")
    commands["list"].add_argument("--status", choices=["open", "expired", "unfinished"], help="show only these")
    commands["log"].add_argument("--status", choices=list(VERDICTS.values()), help="show only what was settled so")
    for name, verb in (("list", "asked"), ("log", "answered")):
        commands[name].add_argument("--since", type=_moment, metavar="TIME", help=f"only what was {verb} from then on")
        commands[name].add_argument("--limit", type=int, metavar="N", help="only the oldest N")
    for name in ("reject", "abandon"):
        commands[name].add_argument("--message", help="what the model is told")
    commands["approve"].add_argument("--input", metavar="JSON", help="run the tool with this whole input instead")
    commands["answer"].add_argument("value", metavar="VALUE", help="JSON, or else plain text")
    commands["approve"].add_argument(
        "--remember", choices=["tool", "input"], help="also approve the session's later calls of this tool, or input"
    )
    for name in ("approve", "reject", "answer", "review"):
        commands[name].add_argument(
            "--wait",
            type=_seconds,
            default=WAIT_SECONDS,
            metavar="SECONDS",
            help="how long to try while another worker is busy with the session (default: %(default)g)",
        )
    _serve.add_arguments(commands["serve"])
    _add_watch_arguments(commands["watch"])
    return parser


def _add_watch_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--once", action="store_true", help="try everything that is owed, and exit")
    parser.add_argument(
        "--webhook",
        metavar="URL",
        default=os.environ.get(WEBHOOK_VARIABLE) or None,
        help=f"post notifications here (${WEBHOOK_VARIABLE}), signed if ${SECRET_VARIABLE} is set",
    )
    parser.add_argument("--name", help="watchers of one name share what they have told (default: one for each webhook)")
    parser.add_argument("--interval", type=_seconds, default=5.0, metavar="SECONDS", help="between passes (default: 5)")
    parser.add_argument("--since", type=_moment, metavar="TIME", help="leave out what was settled before this time")


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds")
    return seconds


def _moment(text: str) -> float:
    try:
        # Python 3.10 does not read the letter Z as UTC.
        return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 2026-03-01 or 2026-03-01T09:30Z") from None
