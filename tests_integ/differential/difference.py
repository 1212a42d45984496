"""One difference between two traces, and what a rule can ask about it."""

from dataclasses import dataclass


@dataclass
class Difference:
    """The place where two traces part: the entries here before it, and each side's entries from there on."""

    program: dict
    before: list
    upstream_rest: list
    ours_rest: list

    @property
    def upstream(self):
        return self.upstream_rest[0]

    @property
    def ours(self):
        return self.ours_rest[0]

    @property
    def previous(self):
        return self.before[-1] if self.before else {}

    @property
    def keys(self):
        """The fields that differ, if both entries are of one kind."""
        if self.upstream["what"] != self.ours["what"]:
            return set()
        return {key for key in {*self.upstream, *self.ours} if self.upstream.get(key) != self.ours.get(key)}

    @property
    def agent(self):
        """The part of the program that describes the agent concerned."""
        return self.program["agents"].get(self.ours.get("of", self.ours["who"]), {})

    @property
    def this_call(self):
        """The entries since the program last called its agent or team."""
        starts = [at for at, entry in enumerate(self.before) if entry["what"] in ("prompt", "resume")]
        return self.before[starts[-1] :] if starts else []

    @property
    def resuming(self):
        return any(entry["what"] == "resume" for entry in self.this_call)

    def kinds(self, upstream, ours):
        return (self.upstream["what"], self.ours["what"]) == (upstream, ours)

    def happened(self, what, **fields):
        return any(matches(entry, what, **fields) for entry in self.before)

    def happened_in_call(self, what, **fields):
        return any(matches(entry, what, **fields) for entry in self.this_call)

    def last(self, what):
        return next((entry for entry in reversed(self.before) if entry["what"] == what), {})

    def requested(self):
        """The tool calls in the latest reply of each model."""
        replies = {entry["who"]: entry["reply"] for entry in self.before if entry["what"] == "model"}
        return [call for reply in replies.values() for call in reply.get("calls", [])]

    def equal_after(self, change):
        """Tell whether the entries are equal once `change` has been applied to every value in them."""
        return _everywhere(change, self.upstream) == _everywhere(change, self.ours)


def matches(entry, what, **fields):
    """A tuple stands for any of its values."""
    wanted = {"what": what, **fields}
    return all(entry.get(key) in (value if isinstance(value, tuple) else [value]) for key, value in wanted.items())


def _everywhere(change, value):
    if isinstance(value, dict):
        value = {key: _everywhere(change, item) for key, item in value.items()}
    elif isinstance(value, list):
        value = [_everywhere(change, item) for item in value]
    return change(value)
