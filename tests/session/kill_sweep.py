"""Kills a conversation before each step that changes its store. As a module, this is the process that does so."""

import itertools
import os
import signal
import subprocess
import sys
import warnings
from pathlib import Path

from strands.agent.conversation_manager import SlidingWindowConversationManager
from tests.session.clerk import assert_valid, clerk, file_session, said, snapshot_session, texts, yes

SPOKEN = ["seed", "re: seed", "refund O1", "done", "bye", "re: bye"]


def open_agent(kind, place, run, boto_session=None):
    if kind == "file":
        session = file_session(Path(place, str(run)))
    elif kind == "s3":
        from strands.session import S3SessionManager

        session = S3SessionManager("s", place, str(run), boto_session)
    else:
        session = snapshot_session(Path(place, str(run)), save_latest_on=kind)
    seed = [said("user", "seed"), said("assistant", "re: seed")]
    return clerk(session, messages=seed, conversation_manager=SlidingWindowConversationManager(window_size=6))


def assert_every_kill_is_survived(kind, place, boto_session=None):
    command = [sys.executable, "-m", __name__, kind, str(place)]
    runs = int(subprocess.run(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, check=True).stdout)
    assert runs > 8
    if kind == "s3":  # Quicker than waiting for the leases of the dead to lapse.
        boto_session.resource("s3").Bucket(place).delete_objects(Delete={"Objects": _leases(boto_session, place)})
    progress = []
    for run in range(runs):
        agent = open_agent(kind, place, run, boto_session)
        assert_valid(agent.messages)
        progress.append(SPOKEN.index(texts(agent)[-1]))
        assert texts(agent) in (SPOKEN[: progress[-1] + 1], SPOKEN[2:])

        agent.abandon_interrupts()
        agent("later")
        assert_valid(agent.messages)
        assert open_agent(kind, place, run, boto_session).messages == agent.messages
    assert progress == sorted(progress)
    assert (progress[0], progress[-1]) == (1, len(SPOKEN) - 1)


def _leases(boto_session, bucket):
    stored = boto_session.resource("s3").Bucket(bucket).objects.all()
    return [{"Key": item.key} for item in stored if item.key.endswith(".claim")]


def _die_at(step):
    steps = itertools.count()

    def audit(event, args):
        on_disk = event in ("os.mkdir", "os.rename", "os.link", "os.remove")
        filling_a_draft = event == "open" and isinstance(args[0], int)
        on_s3 = event == "http.client.send" and isinstance(args[1], bytes) and args[1].startswith(b"PUT ")
        if (on_disk or filling_a_draft or on_s3) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(audit)


def _converse(agent):
    agent(yes(agent("refund O1").interrupts[0].id))
    agent("bye")


def _sweep(kind, place):
    """Fork for each run, which is much quicker than starting Python. Give the number of runs."""
    warnings.simplefilter("ignore", DeprecationWarning)
    sys.dont_write_bytecode = True
    boto_session = __import__("boto3").Session() if kind == "s3" else None
    _converse(open_agent(kind, place, "warm-up", boto_session))
    for run in itertools.count():
        if (child := os.fork()) == 0:
            _die_at(run)
            _converse(open_agent(kind, place, run, boto_session))
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == 0:
            return run + 1
        assert status == -signal.SIGKILL


if __name__ == "__main__":
    print(_sweep(*sys.argv[1:]))
