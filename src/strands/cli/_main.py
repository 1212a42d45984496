"""What each command does."""

from __future__ import annotations

import argparse
import dataclasses
import getpass
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from ..approvals import Damage, find_waiting, list_waiting, read_log
from ..approvals._notifications import VERDICTS
from ..types.exceptions import ResumeConflictError
from . import _serve, _watch
from . import _views as views
from ._arguments import parse
from ._factory import share_store
from ._operator import Exit, Operator, parse_answer, parse_input, report_failure
from ._review import review
from ._terminal import discard_output, progress, say, say_json, warn

T = TypeVar("T")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `strands-approvals`, and give its exit code.

    Args:
        arguments: The words after the program's name. By default they are taken from `sys.argv`.
    """
    args = parse(arguments)
    commands: dict[str, Callable[[argparse.Namespace], int]] = {
        "list": _list,
        "log": _log,
        "show": _show,
        "review": _review,
        "serve": _serve.run,
        "watch": _watch.run,
    }
    try:
        return int(commands.get(args.command, _act)(args))
    except KeyboardInterrupt:
        warn("", "Stopped. `list` shows what is left, also of a resume that this cut short.")
        return int(Exit.STOPPED)
    except BrokenPipeError:
        discard_output()
        return int(Exit.ERROR)
    except Exception as error:
        return int(report_failure(error))


def _list(args: argparse.Namespace) -> Exit:
    found = _read(list_waiting, args, status=args.status, since=args.since, limit=args.limit)
    items = [item.to_dict() for item in found.items]
    return _print_all(args, items, found.damaged, views.summary, f"{len(items) or 'Nothing is'} waiting.")


def _log(args: argparse.Namespace) -> Exit:
    found = _read(read_log, args, status=args.status, since=args.since, limit=args.limit)
    return _print_all(args, found.items, found.damaged, views.log_entry, f"{len(found.items) or 'Nothing'} on record.")


def _show(args: argparse.Namespace) -> Exit:
    view: Callable[[Any], Iterator[str]] = views.whole
    try:
        item = _read(find_waiting, args, args.id).to_dict()
    except ResumeConflictError:  # It is settled, which is as good a thing to show.
        entries = [entry for entry in _read(read_log, args).items if entry["id"].startswith(args.id.lower())]
        if not entries:
            raise
        settling = [entry for entry in entries if entry["decision"] in VERDICTS]
        item = (settling or entries)[-1]
        view = views.log_entry
    if args.json:
        say_json(item)
    else:
        say(*view(item))
    return Exit.DONE


def _act(args: argparse.Namespace) -> Exit:
    operator = _operator(args)
    item = _read(find_waiting, args, args.id)
    match args.command:
        case "approve":
            return operator.approve(item, None if args.input is None else parse_input(args.input), args.remember)
        case "reject":
            return operator.reject(item, args.message)
        case "answer":
            return operator.answer(item, parse_answer(args.value))
        case "abandon":
            return operator.abandon(item, args.message)
    return operator.take_up(item)


def _review(args: argparse.Namespace) -> Exit:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise ValueError("review needs a terminal. In a script, use `list --json` and then approve, reject or answer.")
    found = _read(list_waiting, args)
    damage = _name_damage(found.damaged)
    code = review(_operator(args), found.items)
    return damage or code


def _operator(args: argparse.Namespace) -> Operator:
    by = args.by or _user_name()
    return Operator(share_store(args.store), args.agent, by, args.wait, shows_next=args.command != "review")


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):  # A container may run under an id that has no name.
        raise ValueError("This user has no name to put in the log. Give one with --by.") from None


def _read(reader: Callable[..., T], args: argparse.Namespace, *more: str, **filters: Any) -> T:
    with progress() as note:
        return reader(args.store, *more, session_id=args.session, progress=note, **filters)


def _print_all(
    args: argparse.Namespace, items: list[Any], damaged: list[Damage], view: Callable[[Any], Iterator[str]], total: str
) -> Exit:
    if args.json:
        say_json({"items": items, "damaged": [dataclasses.asdict(damage) for damage in damaged]})
    else:
        say(*(line for item in items for line in (*view(item), "")), total)
    return _name_damage(damaged)


def _name_damage(damaged: list[Damage]) -> Exit:
    warn(*(f"Session {each.session_id} is damaged: {each.location}: {each.problem}" for each in damaged))
    return Exit.ERROR if damaged else Exit.DONE
