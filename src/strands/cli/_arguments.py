"""The command line."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence

STORE_VARIABLE, AGENT_VARIABLE = "STRANDS_APPROVALS_STORE", "STRANDS_APPROVALS_AGENT"

_READING = {
    "list": "show what is waiting in every session",
    "show": "show one question whole",
    "log": "show who answered what, and what came of it",
}
_ACTING = {
    "approve": "let the tool run",
    "reject": "refuse a question of any kind",
    "answer": "give a value to a question that is no approval",
    "continue": "take up a resume that was cut short, or tell the agent of an expiry",
    "abandon": "give up the whole pause that a question is part of",
    "review": "walk through what is waiting, at a terminal",
}
_EXIT_CODES = "exit codes: 0 done, 1 error, 2 wrong command line, 3 paused again, 4 somebody else was first"


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    defaults = argparse.Namespace(
        store=os.environ.get(STORE_VARIABLE), agent=os.environ.get(AGENT_VARIABLE), session=None, by=None
    )
    args = parser.parse_args(arguments, defaults)
    if not args.store:
        parser.error(f"say where the sessions are, with --store or {STORE_VARIABLE}")
    if args.command in _ACTING and not args.agent:
        parser.error(f"{args.command} resumes the agent, so it needs --agent module:factory or {AGENT_VARIABLE}")
    return args


def _parser() -> argparse.ArgumentParser:
    # These may stand before or after the command. With a default, the later parser would undo the earlier.
    shared = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    shared.add_argument("--store", metavar="DIR|s3://URL", help=f"where the sessions are (${STORE_VARIABLE})")
    shared.add_argument(
        "--agent", metavar="MODULE:FACTORY", help=f"builds the agent from a session id (${AGENT_VARIABLE})"
    )
    shared.add_argument("--session", metavar="SESSION_ID", help="read only this session")
    shared.add_argument("--by", metavar="NAME", help="who answers, for the log (default: your user name)")
    parser = argparse.ArgumentParser(
        "strands-approvals",
        description="See and answer what your agents are waiting for.",
        epilog=_EXIT_CODES,
        parents=[shared],
    )
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands = {
        name: subparsers.add_parser(name, help=text, description=text, epilog=_EXIT_CODES, parents=[shared])
        for name, text in {**_READING, **_ACTING}.items()
    }
    for name in commands.keys() - {"list", "log", "review"}:
        commands[name].add_argument("id", metavar="ID", help="from `list`; its first four characters do if unique")
    for name in _READING:
        commands[name].add_argument("--json", action="store_true", help="print JSON")
    for name in ("reject", "abandon"):
        commands[name].add_argument("--message", help="what the model is told")
    commands["approve"].add_argument("--input", metavar="JSON", help="run the tool with this whole input instead")
    commands["answer"].add_argument("value", metavar="VALUE", help="JSON, or else plain text")
    return parser
