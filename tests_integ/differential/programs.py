"""The generator: a seed gives a program, as JSON data that `runner` can run on either implementation.

Every key of a program is optional, so that the shrinker can remove any of them. A program's outcome must not depend
on timing, so whatever cancels or raises is kept away from work that runs in parallel with it.
"""

import random

TOOLS = ["pay", "pay", "pay", "lookup", "lookup", "progress", "broken", "refuses", "report", "note", "missing"]
STOPPING_TOOLS = ["cancel", "cancel_later", "end_loop"]
ODD_REPLIES = [
    *("throttled", "throttled", "overflow", "overflow", "error", "error_midway", "max_tokens", "cancel_midway"),
    *("redact_input", "redact_output", "content_filtered", "stop_sequence", "empty", "blank", "reasoning"),
    *("tool_use_without_call", "call_with_end_turn"),
]
HOOK_ACTIONS = {
    "BeforeInvocation": ["deny", "deny_with_text", "edit_prompt"],
    "MessageAdded": ["edit_message"],
    "BeforeModelCall": ["deny", "deny_with_text", "edit_history", "edit_system_prompt"],
    "AfterModelCall": ["retry", "retry", "edit_reply"],
    "BeforeTools": ["deny", "deny_with_text", "ask"],
    "BeforeToolCall": ["deny", "deny_with_text", "edit_input", "replace_call", "swap_tool", "ask", "ask"],
    "AfterToolCall": ["retry", "replace_result", "edit_result"],
    "AfterTools": ["end_turn", "end_turn_with_text"],
    "AfterInvocation": ["resume"],
}
MIDDLEWARE_ACTIONS = {
    "model": ["edit_messages", "last_message_only", "system_prompt", "hide_tools", "cached", "edit_output", "retry"],
    "tool": ["replace_input", "cached", "edit_output", "retry", "ask"],
}
INTERVENTIONS = {
    "before_invocation": ["deny", "guide"],
    "before_model_call": ["deny", "guide"],
    "after_model_call": ["guide"],
    "before_tool_call": ["deny", "guide", "confirm", "confirm"],
    "after_tool_call": ["transform"],
}
DISRUPTIONS = ["raise", "cancel", "cancel_later"]
ODD_MESSAGES = [
    *("user", "assistant", "open_call", "orphan_result", "call_from_user", "half_answered", "blank", "no_content"),
    *("image", "reasoning", "long_result", "result_with_text", "bad_tool_name"),
]
UNFINISHED_HISTORIES = ["user", "open_call", "orphan_result", "call_from_user"]
ODD_PROMPTS = ["none", "none", "blocks", "messages", "empty_list", "blank", "result", "call_from_user", "open_call"]
TRUSTED_TOOLS = [["pay"], ["pay", 3], "pay", {"pay": True}, []]
GRAPHS = {
    "chain": ["ab", "bc"],
    "diamond": ["ab", "ac", "bd", "cd"],
    "branch": ["ab", "ac"],
    "loop": ["ab", "ba"],
    "nested": ["ab", "bc"],
}


def generate(seed):
    """Give the program for a seed. The same seed always gives the same program."""
    return _Generator(seed).program()


class _Generator(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def some(self, make, *counts):
        return [make() for _ in range(self.choice(counts))]

    def program(self):
        if self.chance(0.003):
            agent = {"replies": [], "never_valid": True, "unobserved": True}
            return {"agents": {"a": agent}, "turns": [{"structured": True}]}
        program = self.choices([self.single, self.graph, self.swarm], [76, 15, 9])[0]()
        if self.chance(0.25):
            program["session"] = self.choice(["file", "snapshot"])
        last_message = program["agents"]["a"].get("history", [])[-1:]
        if set(last_message) & set(UNFINISHED_HISTORIES) and self.chance(0.5):
            program["turns"][0]["prompt"] = "none"  # The agent is to go on from where the history ends.
        return _without_blanks(program)

    def single(self):
        agent = self.agent("a", helper=self.chance(0.15))
        if self.chance(0.45):
            agent["history"] = self.history()
        agents = {"a": agent}
        if agent["helper"]:
            agents["helper"] = self.agent("helper", calm=not agent["sequential"], asks=False)
        return {"agents": agents, "turns": self.some(self.turn, 1, 1, 2, 2, 3)}

    def graph(self):
        shape = self.choice(list(GRAPHS))
        edges = GRAPHS[shape]
        names = sorted(set("".join(edges)))
        parallel = ["b", "c"] if shape == "diamond" else []
        team = {
            "kind": "graph",
            "edges": edges,
            "parallel": parallel,
            "closed": [self.choice(edges)] if shape == "branch" else [],
            "nested": ["b"] if shape == "nested" else [],
            "limit": self.randint(2, 5) if shape == "loop" or self.chance(0.1) else None,
            "reset": self.chance(0.3),
            "hooks": self.some(lambda: self.team_hook([name for name in names if name not in parallel]), 0, 0, 1),
        }
        agents = {name: self.agent(name, calm=name in parallel, small=True, asks=False) for name in names}
        return {"team": team, "agents": agents, "turns": self.some(self.team_turn, 1, 1, 2)}

    def swarm(self):
        names = ["a", "b", "c"]
        agents = {name: self.agent(name, small=True, asks=False) for name in names}
        for name, agent in agents.items():
            for number in range(self.choice([0, 1, 1, 2])):
                handoff = {"id": f"{name}-handoff{number}", "tool": "handoff_to_agent", "to": self.choice("abcabcz")}
                agent["replies"][:0] = [{"calls": [handoff]}, {}]
        team = {
            "kind": "swarm",
            "limit": self.choice([None, None, 1, 2, 3]),
            "hooks": self.some(lambda: self.team_hook(names), 0, 0, 1),
        }
        return {"team": team, "agents": agents, "turns": self.some(self.team_turn, 1, 1, 2)}

    def team_hook(self, names):
        event = self.choice(["BeforeNodeCall", "BeforeNodeCall", "AfterNodeCall"])
        actions = ["deny", "deny_with_text", "ask", "ask", "raise"] if event == "BeforeNodeCall" else ["raise"]
        return {"on": event, "at": self.choice(names), "do": self.choice(actions)}

    def team_turn(self):
        return {
            "via": self.choice([None, "async", "stream"]),
            "prompt": self.choice([None, None, "blocks"]),
            "restart": self.chance(0.4),
            "refuse": self.chance(0.3),
        }

    def agent(self, name, *, calm=False, small=False, helper=False, asks=True):
        """Make an agent. A `calm` one neither fails nor cancels, and so may run beside others."""
        sequential = calm or self.chance(0.5)
        one_at_a_time = sequential or self.chance(0.5)
        tools = TOOLS + ["helper"] * 5 * helper + STOPPING_TOOLS * (one_at_a_time and not calm)
        replies = []
        for number in range(self.choice([0, 1, 1, 2] if small else [1, 2, 3, 4, 5])):
            width = self.choice([1, 2, 3] if sequential or not one_at_a_time else [1])
            replies.append(self.reply(f"{name}{number}", self.sample(tools, width), calm))
        agent = {"replies": replies, "sequential": sequential, "helper": helper and self.choice(["tool", "delegate"])}
        if calm:
            return agent
        ids = [call["id"] for reply in replies for call in reply.get("calls", [])] or ["none"]
        counts = (0, 0, 0, 1) if small else (0, 1, 1, 2, 3)
        agent["hooks"] = self.some(lambda: self.hook(ids, one_at_a_time, asks), *counts)
        if small:
            return agent
        agent["middleware"] = self.some(lambda: self.middleware(ids, one_at_a_time, asks), 0, 0, 0, 1, 2)
        agent["interventions"] = self.some(lambda: self.intervention(ids, asks), 0, 0, 0, 0, 0, 1)
        if any(handler["do"] == "guide" for handler in agent["interventions"]):
            # Only here is guidance announced, so "the nth message" would be another one on each side.
            agent["hooks"] = [hook for hook in agent["hooks"] if hook["on"] != "MessageAdded"]
        agent["manager"] = self.manager() if self.chance(0.4) else None
        agent["unobserved"] = self.chance(0.15)
        agent["injector"] = self.chance(0.1)
        agent["attempts"] = self.choice([None, None, None, 1, 2])
        agent["stateful"] = not agent["manager"] and self.chance(0.06)
        if self.chance(0.05):
            agent["human"] = {"says": self.choice("ynt"), "trusted": self.choice(TRUSTED_TOOLS)}
        return agent

    def reply(self, label, tools, calm):
        reply = {}
        if self.chance(0.7):
            tools = [tool for at, tool in enumerate(tools) if tool != "helper" or tool not in tools[:at]]
            reply["calls"] = [self.call(f"{label}-{at}", tool) for at, tool in enumerate(tools)]
            reply["silent"] = self.chance(0.5)
        if not calm and self.chance(0.2):
            reply["odd"] = self.choice(ODD_REPLIES)
        return reply

    def call(self, call_id, tool):
        if self.chance(0.06):
            return {"id": call_id, "tool": "Verdict", "input": self.choice([None, "wrong_type"])}
        if self.chance(0.02):
            return {"id": call_id, "tool": "bad name!"}
        odd_input = self.choice(["wrong_type", "absent", "extra", "numeric_text", "not_json"])
        return {"id": call_id, "tool": tool, "input": odd_input if self.chance(0.12) else None}

    def hook(self, ids, one_at_a_time, asks):
        event = self.choice(list(HOOK_ACTIONS))
        per_call = event.endswith("ToolCall")
        actions = [action for action in HOOK_ACTIONS[event] if asks or action != "ask"]
        if (one_at_a_time or not per_call) and self.chance(0.35):
            actions = DISRUPTIONS
        at = self.choice(ids) if per_call else self.choice([1, 2, 3, 4] if event == "MessageAdded" else [1, 1, 2])
        return {"on": event, "at": at, "do": self.choice(actions), "async": self.chance(0.3)}

    def middleware(self, ids, one_at_a_time, asks):
        stage = self.choice(["model", "tool"])
        actions = [action for action in MIDDLEWARE_ACTIONS[stage] if asks or action != "ask"]
        if (one_at_a_time or stage == "model") and self.chance(0.25):
            actions = ["raise", "raise_after", "cancel"]
        at = self.choice(ids) if stage == "tool" else self.choice([1, 1, 2])
        return {"on": stage, "at": at, "do": self.choice(actions)}

    def intervention(self, ids, asks):
        step = self.choice(list(INTERVENTIONS))
        actions = [action for action in INTERVENTIONS[step] if asks or action != "confirm"]
        at = self.choice(ids) if step.endswith("tool_call") else self.choice([1, 1, 2])
        if self.chance(0.2):
            return {"on": step, "at": at, "do": "raise", "on_error": self.choice(["proceed", "deny"])}
        return {"on": step, "at": at, "do": self.choice(actions)}

    def manager(self):
        kind = self.choice(["window", "window", "window", "summary", "summary", "null"])
        manager = {"kind": kind, "pin_first": self.choice([None, None, None, 1, 2])}
        if kind == "window":
            manager["size"] = self.choice([0, 2, 3, 4, 6, 6, 8, 10])
            manager["per_turn"] = self.choice([None, None, None, True, 2])
            manager["keep_results"] = self.chance(0.3)
        if kind == "summary":
            manager["recent"] = self.choice([1, 2, 4])
            manager["ratio"] = self.choice([0.3, 0.5, 0.8])
        return manager

    def history(self):
        history = self.some(lambda: self.choice(["chat", "exchange"]), 0, 1, 2, 3, 4)
        for _ in range(self.choice([0, 1, 1, 2])):
            at = self.choice([len(history), self.randint(0, len(history))])
            history.insert(at, self.choice(ODD_MESSAGES))
        return history

    def turn(self):
        turn = self.team_turn()
        turn["prompt"] = self.choice(ODD_PROMPTS) if self.chance(0.2) else None
        turn["structured"] = self.chance(0.15)
        turn["direct_call"] = self.choice(["pay", "broken", "lookup"]) if self.chance(0.06) else None
        if self.chance(0.15):
            name = self.choice(["turns", "turns", "total_tokens", "output_tokens", "structured_output_attempts"])
            turn["limits"] = {name: self.randint(1, 3) * (10 if name.endswith("tokens") else 1)}
        if self.chance(0.08):
            turn["cancel"] = self.choice(["before", "signal", "on_data", "on_message"])
        return turn


def _without_blanks(value):
    """Leave out the keys that are switched off, so that a printed program shows only what it does."""
    if isinstance(value, list):
        return [_without_blanks(item) for item in value]
    if isinstance(value, dict):
        kept = {key: item for key, item in value.items() if item is not None and item is not False and item != []}
        return {key: _without_blanks(item) for key, item in kept.items()}
    return value
