"""Watchers that die at their Nth step: before or after a notification, or a write to the store.

Each line of input names a store, a file for what was told, and N. A fork runs that watcher, which saves the time of
starting Python again, and its exit code is printed.
"""

import itertools
import json
import os
import sys

from strands.approvals import watch
from strands.storage import LocalFileStorage, SQLStorage
from tests.approvals.bank import bank


def watch_until(store, told, last_step):
    steps = itertools.count(1)

    def step():
        if next(steps) == last_step:
            os._exit(9)

    def notify(notification):
        step()
        with open(told, "a") as file:
            file.write(f"{notification.id}\n")
        step()

    class Dying(SQLStorage if "://" in store else LocalFileStorage):
        async def write(self, key, data):
            step()
            await super().write(key, data)
            step()

    storage = Dying(store, lease_seconds=0.3) if "://" in store else Dying(store)
    watch(storage, lambda session_id: bank(session_id, storage), notify=notify, once=True)


for line in sys.stdin:
    if (child := os.fork()) == 0:
        watch_until(*json.loads(line))
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
