"""Asking the Cedar engine, and reading what it says."""

import json
import logging
import re
from typing import Any

from ..._base.extras import needs_extra
from ._tools import KnownTools

with needs_extra("cedar"):
    import cedarpy

logger = logging.getLogger(__name__)

# The engine reports errors as text only. Both patterns hold from the start of a message, because a model's input may be
# quoted further on. An error that fits neither is taken for the dangerous kind.
_POLICY_ERROR = re.compile(r"error while evaluating policy `(?P<policy>[^`]+)`: (?P<cause>.*)", re.DOTALL)
_ABSENT_VALUE = re.compile(r"(record|`.*`) does not have the (attribute|tag) `|entity `.*` does not exist")


class Engine:
    """One version of the policies, with their entities and schema. It is checked as it is built, and never changes."""

    def __init__(
        self, policies: str, entities: list[dict[str, Any]], schema: str | None, tools: KnownTools | None
    ) -> None:
        try:
            parsed = json.loads(cedarpy.policies_to_json_str(policies))["staticPolicies"]
            self._policies = cedarpy.PolicySet.from_str(policies)
        except ValueError as error:
            raise ValueError(f"Invalid Cedar policy: {error}") from error
        self._permits = {name for name, policy in parsed.items() if policy["effect"] == "permit"}
        self._entities = json.dumps(entities)
        self._schema = None
        if schema is not None:
            is_json = schema.lstrip().startswith("{")
            self._schema = cedarpy.Schema.from_json_str(schema) if is_json else cedarpy.Schema.from_str(schema)
            if faults := cedarpy.validate_policies(policies, self._schema).errors:
                raise ValueError(_listing("Cedar policy validation failed", [each.error for each in faults]))
        self._tools = tools
        if tools is not None:
            tools.check_policies(parsed, entities)

    def refusal(self, principal: dict[str, str], tool_name: str, context: dict[str, Any]) -> str | None:
        """Say why the call must not run, or give None."""
        # As dicts, the names need no quoting, whatever they hold.
        request = {
            "principal": {"type": principal["type"], "id": principal["id"]},
            "action": {"type": "Action", "id": tool_name},
            "resource": {"type": "Resource", "id": "agent"},
            "context": context,
        }
        try:
            if self._tools is not None and (misfit := self._tools.refusal(tool_name, context["input"])):
                return misfit
            verdict = cedarpy.is_authorized(request, self._policies, self._entities, self._schema)
        except Exception as failure:
            return f"Cedar evaluation failed: {failure}"
        errors = verdict.diagnostics.errors
        if verdict.decision == cedarpy.Decision.NoDecision:
            return _listing("Cedar evaluation failed", errors)
        # Cedar skips a policy that fails. For a `forbid`, a value of the wrong type would then be a way past it.
        fatal = [error for error in errors if not self._may_be_skipped(error)]
        for error in errors:
            if error not in fatal:
                logger.warning("Cedar skipped a policy on a call of %r: %r", tool_name, error)
        if not verdict.allowed:
            return _listing("Access denied by Cedar policy", [*verdict.diagnostics.reasons, *errors])
        return _listing("Access denied by Cedar policy, since a forbid could not be checked", fatal) if fatal else None

    def _may_be_skipped(self, error: str) -> bool:
        parts = _POLICY_ERROR.match(error)
        return parts is not None and (parts["policy"] in self._permits or bool(_ABSENT_VALUE.match(parts["cause"])))


def _listing(headline: str, details: list[str]) -> str:
    return f"{headline}: {', '.join(details)}" if details else headline
