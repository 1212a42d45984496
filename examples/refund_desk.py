"""A refund desk hands a request to a billing agent, and each of its refunds needs a person's approval.

    python examples/refund_desk.py                    ask now
    python examples/refund_desk.py --session DIR      pause and exit; a second run takes the answers
    python examples/refund_desk.py --model bedrock    a real model in place of the script

In place of DIR, give sqlite:///desk.db, a postgresql:// URL or an s3:// URL.
SQLite needs the extra `sql`, and PostgreSQL the extra `postgres`.

`open_desk` is a factory for the command line, which can answer in place of that second run:

    strands-approvals --store DIR --agent examples/refund_desk.py:open_desk review
"""

import argparse
import json
import os
import sys

from strands import Agent, tool
from strands.approvals import RequireApproval
from strands.hooks import AfterToolCallEvent
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage, S3Storage, SQLStorage
from strands.testing import ScriptedModel, tool_call

REQUEST = "Refund 40 dollars for order A-1001, and 900 dollars for order A-1002."
MODELS = "scripted, bedrock[:ID], ollama:ID, anthropic:ID, or URL#ID for an OpenAI-compatible server"


@tool
def refund(order: str, amount: float) -> str:
    """Pay money back to a customer.

    Args:
        order: The number of the order.
        amount: How many dollars.
    """
    say(f"Ran: refund of {amount:.2f} for {order}")
    return f"Refunded {amount:.2f} for {order}."


def report_cancelled(event: AfterToolCallEvent) -> None:
    if event.cancel_message:
        say(f"Cancelled: {describe(event.tool_use)}: {event.cancel_message}")


def build_desk(model="scripted", expires_in=None, session=None):
    approval = RequireApproval("refund", strict=True, expires_in=expires_in)

    @tool(cascade=True)  # When the billing agent pauses, the desk pauses with it.
    def ask_billing(request: str) -> str:
        """Have the billing department make refunds.

        Args:
            request: Every order and its amount.
        """
        billing = Agent(  # Built anew on each call, with no session of its own.
            name="billing",
            model=choose_model(model, BILLING_SCRIPT),
            system_prompt="Call refund once for each order. Do not retry a rejected refund. Report what happened.",
            tools=[refund],
            hooks=[approval, report_cancelled],
            callback_handler=None,
        )
        return str(billing(request)).strip()

    return Agent(
        name="desk",
        model=choose_model(model, DESK_SCRIPT),
        system_prompt="You staff a refund desk. Pass the whole request to billing once, and report its answer.",
        tools=[ask_billing],
        session_manager=session,
        callback_handler=None,
    )


def open_desk(session_id, store=None, model=None, expires_in=None):
    """Build the desk on a stored session. `strands-approvals` passes the id, and its store in the environment."""
    storage = open_storage(store or os.environ["STRANDS_APPROVALS_STORE"])
    model = model or os.environ.get("REFUND_DESK_MODEL", "scripted")
    return build_desk(model, expires_in, SnapshotSessionManager(session_id, storage=storage))


def open_storage(address):
    if address.startswith("s3://"):
        bucket, _, prefix = address.removeprefix("s3://").partition("/")
        return S3Storage(bucket, prefix=prefix)
    return SQLStorage(address) if "://" in address else LocalFileStorage(address)


# The models


def repeat_results(messages):
    return " ".join(part["text"] for block in messages[-1]["content"] for part in block["toolResult"]["content"])


DESK_SCRIPT = [tool_call("ask_billing", request=REQUEST), repeat_results]
BILLING_SCRIPT = [
    [tool_call("refund", order="A-1001", amount=40), tool_call("refund", order="A-1002", amount=900)],
    repeat_results,
]


def choose_model(name, script):
    provider, _, model_id = name.partition(":")
    if name == "scripted":
        return ScriptedModel(script)
    if provider == "bedrock":
        from strands.models import BedrockModel

        return BedrockModel(model_id=model_id) if model_id else BedrockModel()
    if provider == "ollama" and model_id:
        from strands.models.ollama import OllamaModel

        return OllamaModel(os.environ.get("OLLAMA_HOST"), model_id=model_id)
    if provider == "anthropic" and model_id:
        from strands.models.anthropic import AnthropicModel

        return AnthropicModel(model_id=model_id, max_tokens=1024)
    if provider in ("http", "https"):
        from strands.models.openai import OpenAIModel

        url, _, model_id = name.partition("#")
        client_args = {"base_url": url, "api_key": os.environ.get("OPENAI_API_KEY", "none")}
        return OpenAIModel(client_args=client_args, model_id=model_id or "default")
    raise ValueError(f"{name!r} is not a model. Choose {MODELS}.")


# The person


def say(text):
    """Print one line. A model wrote part of it, so control characters are spelt out."""
    print("".join(char if char.isprintable() else ascii(char)[1:-1] for char in text) + "\n", end="", flush=True)


def describe(call):
    return f"{call['name']} {json.dumps(call['input'])}"


def show(question):
    say(f"{' > '.join(question.path)} asks: {describe(question.tool_use)}")


def decide(question, is_first):
    show(question)
    if question.name == "outcome_unknown":
        say("  An earlier run died in the middle of this call. It is skipped, so that nobody is paid twice.")
        return question.respond("skip")
    if not sys.stdin.isatty():
        say(f"  No terminal, so the example {'approves' if is_first else 'rejects'} this one.")
        return question.approve(by="example") if is_first else question.reject(by="example")
    while (reply := input("  Approve? [y/n] ").strip().lower()) not in ("y", "yes", "n", "no"):
        pass
    return question.approve() if reply.startswith("y") else question.reject()


def serve(desk, stored):
    if not desk.messages:
        result = desk(REQUEST)
        if stored and result.stop_reason == "interrupt":
            for question in result.interrupts:
                show(question)
            say("Paused and stored. Run the same command again to answer, or use strands-approvals.")
            return
    elif not any("toolUse" in block or "toolResult" in block for block in desk.messages[-1]["content"]):
        say("This session is finished. Start another with --id NAME.")
        return
    elif not desk.pending_interrupts:
        result = desk([])  # An earlier run was cut short after it had stored the answers.
    is_first = True
    while questions := desk.pending_interrupts:
        result = desk([decide(question, is_first and question is questions[0]) for question in questions])
        is_first = False
    say(f"Desk: {str(result).strip()}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default=os.environ.get("REFUND_DESK_MODEL", "scripted"), help=MODELS)
    parser.add_argument("--session", metavar="DIR", help="keep the pause in this folder, database URL or s3:// URL")
    parser.add_argument("--id", default="customer-1", help="which session in DIR (default: %(default)s)")
    parser.add_argument("--expires-in", type=float, metavar="SECONDS", help="an older question counts as rejected")
    args = parser.parse_args()
    if args.model == "scripted":
        say("The model is a script, so nothing leaves this machine. --model picks a real one.")
    try:
        if args.session:
            serve(open_desk(args.id, args.session, args.model, args.expires_in), stored=True)
        else:
            serve(build_desk(args.model, args.expires_in), stored=False)
    except (EOFError, KeyboardInterrupt):
        sys.exit("\nStopped. No refund runs without an answer.")
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    main()
