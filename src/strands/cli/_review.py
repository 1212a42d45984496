"""Walking through what is waiting, at a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable

from ..approvals import Waiting, list_waiting
from ..interrupt._rules import allows_remembering, setting
from . import _views as views
from ._operator import Exit, Operator, parse_answer, parse_input, report_failure
from ._terminal import ask, rows_out_of_sight, say

Choices = dict[str, Callable[[], Exit | None]]


def review(operator: Operator, items: list[Waiting]) -> Exit:
    """Put each question to the person, and then those that their answers lead to."""
    sessions = dict.fromkeys(item.session_id for item in items)
    seen = set()
    codes = {Exit.DONE}
    try:
        for session_id in sessions:
            # Read anew for each question: the last answer, or a colleague, may have changed what waits.
            while item := next((each for each in _waiting(operator, session_id) if _mark(each) not in seen), None):
                seen.add(_mark(item))
                _present(item)
                codes.add(_settle(operator, item))
    except EOFError:
        say("")
    left = sum(len(_waiting(operator, session_id)) for session_id in sessions)
    say("", f"{left} still waiting." if left else "Nothing is left waiting.")
    failures = [code for code in (Exit.ERROR, Exit.CONFLICT) if code in codes]
    return failures[0] if failures else Exit.PAUSED if left else Exit.DONE


def _present(item: Waiting) -> None:
    say("", *(lines := list(views.summary(item.to_dict()))))
    if hidden := rows_out_of_sight(lines):
        say(f"Scroll up: the first {hidden} rows of {item.id} are off the screen.")


def _waiting(operator: Operator, session_id: str) -> list[Waiting]:
    return list_waiting(operator.store, session_id=session_id).items


def _mark(item: Waiting) -> tuple[str, str]:
    return item.id, item.status


def _settle(operator: Operator, item: Waiting) -> Exit:
    """Ask until the question has moved on or is skipped, so that a slip in an edit can be put right."""
    choices = _choices(operator, item)
    menu = ", ".join(f"[{word[0]}]{word[1:]}" for word in [*choices, "skip", "quit"])
    while True:
        reply = _ask(f"{menu}? ").lower()
        word = next((word for word in [*choices, "skip", "quit"] if reply in (word, word[0])), None)
        if word == "quit":
            raise EOFError
        if word == "skip":
            return Exit.DONE
        try:
            code = None if word is None else choices[word]()
        except EOFError:
            raise
        except Exception as error:
            code = report_failure(error)
        unchanged = _mark(item) in map(_mark, _waiting(operator, item.session_id))
        if code is not None and not (unchanged and code == Exit.ERROR):
            return code


def _choices(operator: Operator, item: Waiting) -> Choices:
    def edit() -> Exit | None:
        text = _ask("The whole input, as JSON? ")
        return operator.approve(item, parse_input(text)) if text else None

    def value() -> Exit | None:
        if (schema := item.interrupt._origin.schema) is not None:
            say(f"It has to fit {views.as_json(schema)}")
        text = _ask("The answer, as JSON or text? ")
        return operator.answer(item, parse_answer(text)) if text else None

    def reject() -> Exit:
        return operator.reject(item, _ask("A message for the agent, if any? ") or None)

    def always() -> Exit | None:
        scope = _ask("Also approve later calls of this tool, or with this input? Type tool or input: ")
        return operator.approve(item, remember=scope) if scope else None

    origin = item.interrupt._origin
    if item.status != "open":
        return {"continue": lambda: operator.take_up(item)}
    if not origin.approval:
        return {"value": value, "reject": reject}
    choices: Choices = {"approve": lambda: operator.approve(item)}
    if all(setting(rule, "allow_edit") for rule in origin.rules):
        choices["edit"] = edit
    if allows_remembering(origin.rules):
        choices["keep approving"] = always
    return {**choices, "reject": reject}


def _ask(prompt: str) -> str:
    _drop_type_ahead()
    return ask(prompt)


def _drop_type_ahead() -> None:
    """A key that was pressed while the agent worked must not approve a question that nobody has seen."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)
