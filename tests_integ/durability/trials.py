"""Trials with real processes: `python -m tests_integ.durability.trials NAME STORE FOLDER BUCKET NUMBER KIND`.

Workers are forked, which is far quicker than starting Python. So this runs as a process of its own, with no threads.
It prints its counts as JSON, and fails on the first broken promise.
"""

import errno
import itertools
import json
import os
import signal
import sys
import threading
import time
import traceback
from collections import Counter
from functools import partial

from sqlalchemy import Engine, event

from strands.storage._sql.database import _sqlite_lock
from strands.types.exceptions import ResumeConflictError, SessionException
from tests.pause.trees import random_tree
from tests_integ.durability.case import (
    NESTED,
    ONE_PAYMENT,
    S3,
    SHORT_LEASE,
    SQL,
    TEAMS,
    Case,
    DurableCase,
    PaddedCase,
    boto_session,
    chain,
)

FINISHED, BROKE, CONFLICT, STORE_FAILED, KILLED = 0, 1, 2, 3, -signal.SIGKILL


def fork(action):
    if (pid := os.fork()) != 0:
        return pid
    try:
        action()
        os._exit(FINISHED)
    except ResumeConflictError:
        os._exit(CONFLICT)
    except SessionException as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(STORE_FAILED)
    except BaseException:
        traceback.print_exc()
        os._exit(BROKE)


def end_of(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def resume_until(case, step, strike):
    """Resume, and strike at the step-th point: before and after each write, each effect, and at each model call."""
    points, armed = itertools.count(), []

    def tick():
        if armed and next(points) == step:
            strike()

    def audit(event, arguments):
        # A draft is filled, renamed, and then its name is removed.
        on_disk = event in ("os.rename", "os.link", "os.remove") or (event == "open" and isinstance(arguments[0], int))
        if on_disk or (event == "http.client.send" and bytes(arguments[1][:4]) == b"PUT "):
            tick()

    if case.store in S3:
        boto_session().events.register("after-call.s3.PutObject", lambda **_: tick())
    if case.store in SQL:
        around_sql_writes(tick)
    agent = case.open(tick)
    sys.addaudithook(audit)
    armed.append(True)
    agent(case.prompt)


def around_sql_writes(tick):
    def on_statement(connection, cursor, statement, *rest):
        if not statement.startswith(("SELECT", "PRAGMA")):
            tick()

    event.listen(Engine, "before_cursor_execute", on_statement)
    event.listen(Engine, "after_cursor_execute", on_statement)


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def stop():
    """Stop between two SQLite statements. A process that is stopped inside one keeps the whole file locked."""
    with _sqlite_lock:
        # A signal to the process may land only after this thread has given up the lock.
        signal.pthread_kill(threading.get_ident(), signal.SIGSTOP)


def summary(cases):
    return {"points": len(cases), "outcome_unknown": sum(bool(case.operator.unknown) for case in cases)}


def race(new_case, rounds, turns=ONE_PAYMENT):
    """Eight workers load one pause, and then all send its approval."""
    for depth, _ in itertools.product([(), ("by_hand", "as_tool", "in_turn")], range(rounds)):
        case = new_case(chain(*depth, turns=turns), lease=60).pause()
        (loaded, say_loaded), (start, say_start) = os.pipe(), os.pipe()

        def worker(case=case, say_loaded=say_loaded, start=start):
            try:
                agent = case.open()
            finally:
                os.write(say_loaded, b".")
            os.read(start, 1)
            agent(case.prompt)

        workers = [fork(worker) for _ in range(8)]
        for _ in workers:
            os.read(loaded, 1)
        os.write(say_start, b"." * len(workers))
        assert Counter(map(end_of, workers)) == {FINISHED: 1, CONFLICT: 7}
        case.check_end()
        for descriptor in (loaded, say_loaded, start, say_start):
            os.close(descriptor)
    return {"rounds": 2 * rounds}


def kills(new_case, stride, trees=(NESTED,)):
    cases = []
    for tree in trees:
        for step in itertools.count(0, stride):
            cases.append(case := new_case(tree).pause())
            if (end := end_of(fork(partial(resume_until, case, step, kill)))) == FINISHED:
                break
            assert end == KILLED
    for case in cases:  # Afterwards, so that the leases lapse side by side.
        case.finish()
    return summary(cases)


def team_kills(new_case, stride):
    return kills(new_case, stride, TEAMS)


def full_disk(new_case, stride):
    """From some point on, nothing more can be written."""

    def fill_up():
        def refuse(event, arguments):
            if event == "open" and isinstance(arguments[0], int):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        sys.addaudithook(refuse)

    cases = []
    for step in itertools.count(0, stride):
        cases.append(case := new_case(NESTED).pause())
        end = end_of(fork(partial(resume_until, case, step, fill_up)))
        case.finish()
        if end == FINISHED:
            return summary(cases)
        assert end == STORE_FAILED


def stalls(new_case, stride, tree=NESTED):
    """A worker is stopped past its lease, another finishes its job, and then the first goes on."""
    stopped = []
    try:
        for step in itertools.count(0, stride):
            case = new_case(tree).pause()
            pid = fork(partial(resume_until, case, step, stop))
            status = os.waitpid(pid, os.WUNTRACED)[1]
            if not os.WIFSTOPPED(status):
                assert os.waitstatus_to_exitcode(status) == FINISHED
                break
            stopped.append((case, pid))
        time.sleep(SHORT_LEASE + 1)
        cases, ends = [case for case, _ in stopped], Counter()
        while stopped:
            case, pid = stopped[-1]
            while questions := case.send_again():  # The first worker may yet make these calls, so none is retried.
                case.operator.unknown.update(question.id for question in questions)
                case.prompt = [question.respond("skip") for question in questions]
            before = case.open().take_snapshot(preset="session").data
            os.kill(stopped.pop()[1], signal.SIGCONT)
            ends[end_of(pid)] += 1
            case.operator.check(case.effects)
            assert case.open().take_snapshot(preset="session").data == before
    finally:
        for _, pid in stopped:
            os.kill(pid, signal.SIGKILL)
    assert ends.keys() <= {CONFLICT, FINISHED}, ends
    return {**summary(cases), "conflicts": ends[CONFLICT]}


def random_kills(new_case, trees):
    """Each resume of a random tree is a new process, which may be killed anywhere, and again when it is continued."""
    cases, killed = [], 0
    for seed in range(trees):
        cases.append(case := new_case(random_tree(seed), seed=seed, approving=0.7))
        dice = case.operator.dice
        assert end_of(fork(lambda case=case: case.open()("go"))) == FINISHED
        while questions := case.open().pending_interrupts:
            case.prompt = case.operator.answers(questions, case.effects)
            while (end := end_of(fork(partial(_resume_if_due, case, dice.randrange(60))))) in (KILLED, CONFLICT):
                assert end == KILLED or case.store in SQL
                killed += end == KILLED
                case.operator.check(case.effects)
                time.sleep(SHORT_LEASE if case.store in SQL else 0)  # The dead worker's lease has to lapse.
            case.operator.check(case.effects)
        case.check_end()
    return {"trees": trees, "kills": killed, "outcome_unknown": summary(cases)["outcome_unknown"]}


def _resume_if_due(case, step):
    try:
        resume_until(case, step, kill)
    except (KeyError, ValueError) as error:
        assert "no interrupt found" in str(error) or "not in interrupt state" in str(error)


if __name__ == "__main__":
    trial, store, folder, bucket, number, kind = sys.argv[1:]
    case_class = {"small": Case, "padded": PaddedCase, "durable": DurableCase}[kind]
    for warm_up in (NESTED, TEAMS[0]):  # Loads every module before the first fork.
        Case(store, folder, warm_up, bucket).pause().finish()
    arguments = {
        "race": {"turns": case_class.one_payment},
        "kills": {"trees": [case_class.nested]},
        "stalls": {"tree": case_class.nested},
    }
    make = partial(case_class, store, folder, bucket=bucket)
    print(json.dumps(globals()[trial](make, int(number), **arguments.get(trial, {}))))
