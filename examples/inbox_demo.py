"""The approvals page, with a few refunds waiting in SQLite. It needs no account, and nothing leaves this machine.

    pip install ".[inbox,sql]"
    python examples/inbox_demo.py

It prints a link for each of three people. Opening another link in the same browser changes who you are.
"""

import argparse
import secrets
import socket
import tempfile
from contextlib import suppress
from functools import partial
from typing import Literal

import uvicorn
from pydantic import BaseModel, Field
from starlette.applications import Starlette
from starlette.responses import RedirectResponse
from starlette.routing import Mount, Route

from strands import Agent, ToolContext, tool
from strands.approvals import RequireApproval, inbox_app
from strands.session import SnapshotSessionManager
from strands.storage import SQLStorage
from strands.testing import ScriptedModel, tool_call

APPROVERS = ["Ana", "Ben", "Chloe"]
MINUTE = 60
HOUR = 60 * MINUTE


@tool
def refund(
    order: str,
    amount: float,
    customer: str,
    reason: str,
    currency: Literal["USD", "EUR", "GBP"] = "USD",
    notify_customer: bool = True,
) -> str:
    """Pay money back to a customer.

    Args:
        order: The number of the order.
        amount: How much to pay back.
        customer: Who gets the money.
        reason: Why, for the credit note.
        currency: The currency of the amount.
        notify_customer: Whether the customer gets an email.
    """
    return f"Refunded {amount:.2f} {currency} to {customer} for order {order}."


class Payout(BaseModel):
    method: Literal["Bank transfer", "Store credit"] = Field(description="How the customer gets the money.")
    reference: str = Field("", description="Appears on the customer's statement.")


@tool(context=True, idempotent=True)
def choose_payout(order: str, tool_context: ToolContext) -> str:
    """Ask a person how to pay a customer whose card has expired."""
    reason = "The card that paid for this order has expired. How should the customer be paid?"
    payout = tool_context.interrupt("payout_method", reason, response_model=Payout)
    return f"Order {order} will be paid by {payout.method.lower()}."


def refund_call(order, amount, customer, reason, **more):
    return tool_call("refund", order=order, amount=amount, customer=customer, reason=reason, **more)


# For each session: who made the request, how many seconds approvers have, and what the billing agent wants to do.
TICKETS = {
    "ticket-4811": ("Sam", 45 * MINUTE, refund_call("A-1001", 89.95, "Maple Street Cafe", "Arrived damaged.")),
    "ticket-4807": (
        "Sam",
        6 * HOUR,
        refund_call("A-1002", 4200, "Harbour Freight Lines", "The annual plan was billed twice.", currency="EUR"),
    ),
    "ticket-4802": ("Ana", 30 * HOUR, refund_call("A-1003", 240, "Lindqvist Design", "Cancelled within 14 days.")),
    "ticket-4799": ("Sam", None, tool_call("choose_payout", order="A-1004")),
    "ticket-4763": ("Sam", 0, refund_call("A-1005", 15, "Oak Lane Books", "Delivery was late.")),
}


def repeat_result(messages):
    return messages[-1]["content"][0]["toolResult"]["content"][0]["text"]


def build_desk(storage, session_id):
    """A support agent hands each ticket to a billing agent. Refunds of 1,000 or more need two people."""
    _, expires_in, call = TICKETS[session_id]
    billing = Agent(
        name="billing", model=ScriptedModel([call, repeat_result]), tools=[refund, choose_payout], callback_handler=None
    )
    approval = RequireApproval(
        "refund",
        strict=True,
        approvers=APPROVERS,
        quorum=lambda call: 2 if call["input"]["amount"] >= 1000 else 1,
        self_approval=False,
        expires_in=expires_in,
    )
    return Agent(
        name="support",
        model=ScriptedModel([tool_call("billing", input="Settle this ticket."), repeat_result]),
        tools=[billing.as_tool()],
        hooks=[approval],
        session_manager=SnapshotSessionManager(session_id, storage=storage),
        callback_handler=None,
    )


def build_app(storage, names_by_token):
    """The links stand in for your own sign-in. The page needs only a function that says who sent a request."""

    def sign_in(request):
        response = RedirectResponse("/approvals/", 303)
        response.set_cookie("demo_token", request.query_params.get("token", ""), httponly=True)
        return response

    def user(request):
        return names_by_token.get(request.cookies.get("demo_token"))

    inbox = inbox_app(storage, partial(build_desk, storage), user=user)
    return Starlette(routes=[Route("/", sign_in), Mount("/approvals", inbox)])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--port", type=int, default=0, help="the port on 127.0.0.1 (default: any that is free)")
    port = parser.parse_args().port
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", port)) as listener:
        storage = SQLStorage(f"sqlite:///{folder}/demo.db")
        for session_id, (requester, _, _) in TICKETS.items():
            build_desk(storage, session_id)("Please settle this ticket.", invocation_state={"requested_by": requester})
        names_by_token = {secrets.token_urlsafe(16): name for name in APPROVERS}
        print("Open a link. The largest refund needs two people. Ctrl+C stops the demo and deletes its data.")
        for token, name in names_by_token.items():
            print(f"  {name:<6} http://127.0.0.1:{listener.getsockname()[1]}/?token={token}", flush=True)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(uvicorn.Config(build_app(storage, names_by_token), log_level="warning")).run([listener])


if __name__ == "__main__":
    main()
