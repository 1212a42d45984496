"""`strands-approvals watch`."""

from __future__ import annotations

import argparse
import os
from contextlib import nullcontext

from ..approvals import Notification, Webhook, watch
from ._arguments import AGENT_VARIABLE, SECRET_VARIABLE
from ._factory import load_factory, share_store
from ._operator import Exit
from ._terminal import relayed_output, say, warn


def run(args: argparse.Namespace) -> Exit:
    """Print each notification, and post it too if there is a webhook."""
    webhook = None if args.webhook is None else Webhook(args.webhook, secret=os.environ.get(SECRET_VARIABLE))
    code = Exit.DONE

    async def notify(notification: Notification) -> None:
        if webhook is not None:
            await webhook(notification)
        say(notification.text)

    def on_error(error: Exception, session_id: str | None) -> None:
        nonlocal code
        code = Exit.ERROR
        place = "The store" if session_id is None else f"Session {session_id}"
        warn(f"{place}: {type(error).__name__}: {error}")

    if not args.agent:
        warn(f"Without --agent or {AGENT_VARIABLE}, no deadline is fired and no run is continued.")
    store = share_store(args.store)
    with relayed_output() if args.agent else nullcontext():
        watch(
            store,
            load_factory(args.agent) if args.agent else None,
            notify=notify,
            on_error=on_error,
            name=args.name or ("terminal" if webhook is None else webhook.name),
            once=args.once,
            interval=args.interval,
            since=args.since,
            session_id=args.session,
        )
    return code
