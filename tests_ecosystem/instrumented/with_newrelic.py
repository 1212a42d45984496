"""Print the events and errors that New Relic's AI monitoring records. Its developer mode uploads nothing."""

import newrelic.agent
from newrelic.common import system_info

from tests_ecosystem.instrumented.scenario import as_line, print_records

KEPT = ("name", "agent_name", "run_id", "input", "output", "error", "vendor", "role", "content")


def record(run):
    with newrelic.agent.BackgroundTask(application, "desk") as transaction:
        run()
        events = [
            {"type": header["type"], **{key: fields[key] for key in KEPT if key in fields}}
            for header, fields in transaction._custom_events
        ]
        errors = [{"type": "error", "class": error.type} for error in transaction._errors]
    return sorted(events + errors, key=as_line)


settings = newrelic.agent.global_settings()
settings.enabled = True
settings.developer_mode = True
settings.app_name = "desk"
settings.ai_monitoring.enabled = True

# The agent would otherwise ask the metadata services of several clouds about this machine, and look up a route.
for name in vars(settings.utilization):
    if name.startswith("detect_"):
        setattr(settings.utilization, name, False)
system_info.getips = list

newrelic.agent.initialize()
application = newrelic.agent.register_application(timeout=30)
assert application.active
print_records(record)
