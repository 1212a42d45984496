"""What a program records, in a form that does not depend on wording, random ids or timing."""

import itertools
import re

_MARKED = re.compile(r"<[\w .-]+>")
_GENERATED_ID = re.compile(r"tooluse_.*")


class Planned(Exception):
    """An error that the program raises on purpose."""


def mark(text):
    """Mark a text as the program's own. Only such texts are compared, since the libraries' words differ."""
    return f"<{text}>"


def text_of(text):
    """Keep the marked parts. A leading `~` stands for any other words."""
    if not isinstance(text, str):
        return repr(text)
    others = _MARKED.sub("", text).strip()
    own = [found for found in _MARKED.findall(text) if " " in found]
    return ("~" if others else "") + "".join(own)


def id_of(call_id):
    return _GENERATED_ID.sub("generated", call_id)


def block_of(block):
    if "text" in block:
        return text_of(block["text"])
    if "toolUse" in block:
        call = block["toolUse"]
        return {"call": id_of(call["toolUseId"]), "tool": call["name"], "input": _copy(call["input"])}
    if "toolResult" in block:
        return result_of(block["toolResult"])
    if "json" in block:
        return {"json": _copy(block["json"])}
    return {"other": sorted(block)}


def result_of(result):
    content = [block_of(block) for block in result["content"]]
    return {"result": id_of(result["toolUseId"]), "status": result.get("status"), "content": content}


def message_of(message):
    return [message["role"], *map(block_of, message["content"])]


def messages_of(messages):
    return [message_of(message) for message in messages]


def error_of(error):
    """Give the exception's type, and that of the exception that it wraps."""
    if error is None:
        return None
    wrapped = getattr(error, "original_exception", None)
    return type(error).__name__ + (f"({error_of(wrapped)})" if wrapped else "")


def _copy(value):
    return dict(value) if isinstance(value, dict) else value


class Trace:
    """A list of entries. Each has `who`, an agent's name or "team", and `what` happened."""

    def __init__(self, program):
        self._entries = []
        self._parallel_nodes = program.get("team", {}).get("parallel", [])
        self._concurrent = [name for name, agent in program["agents"].items() if not agent.get("sequential")]
        self._helper_lane = None

    def add(self, who, what, **details):
        if details.get("tool") == "helper" and who == "a" and "a" in self._concurrent:
            self._helper_lane = details["call"]
        self._entries.append((self._lane(who, details), {"who": who, "what": what, **details}))

    def _lane(self, who, details):
        """Name the piece of parallel work that an entry belongs to, if any."""
        node = details.get("node", who)
        if node in self._parallel_nodes:
            return node
        if who == "helper" and "a" in self._concurrent:
            return self._helper_lane or "helper"
        return details.get("call") if who in self._concurrent else None

    def entries(self):
        """Give the entries in order. Of work that ran in parallel, one piece is listed after the other."""
        ordered = []
        for _, run in itertools.groupby(self._entries, key=lambda pair: pair[0] is None):
            ordered += sorted(run, key=lambda pair: pair[0] or "")
        return [entry for _, entry in ordered]
