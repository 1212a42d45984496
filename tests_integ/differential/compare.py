"""Comparing two traces of one program, under the rules for deliberate differences."""

import json
from dataclasses import dataclass, field

from .difference import Difference
from .rules import RULES

END = {"who": "program", "what": "end"}


@dataclass
class Comparison:
    """The outcome for one program.

    Attributes:
        rules: The names of the rules that excused a difference.
        compared: How many entries of the trace on 1.70.0 were compared.
        difference: The first difference that no rule excuses.
    """

    rules: set[str] = field(default_factory=set)
    compared: int = 0
    difference: Difference | None = None


def compare(program, upstream, ours):
    """Walk both traces. At each difference, a rule must say how the comparison goes on, or the program fails."""
    comparison = Comparison()
    upstream = [*upstream, END]
    ours = [*ours, END]
    there = 0
    here = 0
    while there < len(upstream) and here < len(ours):
        step = (1, 1)
        if upstream[there] != ours[here]:
            difference = Difference(program, ours[:here], upstream[there:], ours[here:])
            rule = next((rule for rule in RULES if rule.applies(difference)), None)
            if rule is None:
                comparison.difference = difference
                break
            comparison.rules.add(rule.name)
            step = rule.skips
            if step is None:
                break
        there += step[0]
        here += step[1]
    comparison.compared = min(there, len(upstream) - 1)
    return comparison


def signature(difference):
    """Name the kind of a difference, so that programs with one cause are likely to be listed together."""
    if difference.keys:
        return f"{difference.ours['what']}: other {', '.join(sorted(difference.keys))}"
    return f"{difference.upstream['what']} on 1.70.0, {difference.ours['what']} here"


def describe(difference, context=3):
    lines = [f"         {_line(entry)}" for entry in difference.before[-context:]]
    lines += [f"  1.70.0 {_line(entry)}" for entry in difference.upstream_rest[:context]]
    lines += [f"    here {_line(entry)}" for entry in difference.ours_rest[:context]]
    return "\n".join(lines)


def _line(entry):
    details = {key: value for key, value in entry.items() if key not in ("who", "what")}
    return f"{entry['who']} {entry['what']} {json.dumps(details)}"
