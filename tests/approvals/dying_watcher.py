"""A watcher that dies at its Nth step: before or after a notification, or a write to the store."""

import itertools
import os
import sys

from strands.approvals import watch
from tests.approvals.bank import bank, storage_at

store, told, last_step = sys.argv[1:]
steps = itertools.count(1)


def step():
    if next(steps) == int(last_step):
        os._exit(9)


def notify(notification):
    step()
    with open(told, "a") as file:
        file.write(f"{notification.id}\n")
    step()


class Dying(type(storage_at(store))):
    async def write(self, key, data):
        step()
        await super().write(key, data)
        step()


storage = Dying(store) if "://" not in store else Dying(store, lease_seconds=0.3)
watch(storage, lambda session_id: bank(session_id, storage), notify=notify, once=True)
