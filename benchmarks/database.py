"""The first page of a large listing, and a stored pause and resume beside LangGraph and Agno, on one PostgreSQL.

    python -m benchmarks.database [--sessions 100000] [--waiting 10000] [--rounds 30] [--only listing|resume]

It starts its own server, so it needs PostgreSQL's `initdb` and `pg_ctl`. Real agents write one finished session and 200
waiting ones. The rest are copies of their rows, and the waiting copies are given later times in the index.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time

import psycopg

from strands.approvals import list_waiting
from strands.session import SnapshotSessionManager
from strands.storage import SQLStorage
from tests_integ.servers.postgres import Postgres

from .environments import OURS, ROOT, Side
from .listing import pause

TARGET_SECONDS = 0.1
PAGE = 50
REAL_WAITING = 200
LISTINGS = 20
PASSES = 3
DRIVER = ("sqlalchemy[asyncio]", "psycopg[binary]")
CHECKPOINTERS = ("langgraph-checkpoint-postgres", "langgraph-checkpoint-sqlite")
SIDES = [
    Side(f"{OURS}-sql", "Cascade", "strands", "strands-agents", ("--editable", str(ROOT), *DRIVER)),
    Side("agno-sql", "Agno", "agno", "agno", ("agno", "aiosqlite", *DRIVER)),
    Side("langgraph-sql", "LangGraph", "langgraph", "langgraph", ("langchain", "psycopg[binary]", *CHECKPOINTERS)),
]

COPY_ROW = """
INSERT INTO strands_blobs (key, version, written_at, first_asked, last_asked, first_expiry, last_expiry,
                           first_answered, last_answered, data)
SELECT replace(key, %(name)s, %(name)s || '-' || n), version, written_at, first_asked + n, last_asked + n,
       first_expiry, last_expiry, first_answered, last_answered, data
FROM strands_blobs, generate_series(1, %(copies)s::integer) AS n
WHERE key = 'session/' || %(name)s || '/scopes/agent/default/snapshots/snapshot_latest.json'
"""


def fill(url, sessions, waiting):
    storage = SQLStorage(url)
    finished = pause(SnapshotSessionManager("done", storage=storage))
    finished([question.approve(by="ana") for question in finished.pending_interrupts])
    for number in range(REAL_WAITING):
        pause(SnapshotSessionManager(f"waiting{number}", storage=storage))
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(COPY_ROW, {"name": "done", "copies": sessions - waiting - 1})
        connection.execute(COPY_ROW, {"name": f"waiting{REAL_WAITING - 1}", "copies": waiting - REAL_WAITING})
        connection.execute("ANALYZE strands_blobs")
    if (stored := len(storage.blobs.list())) != sessions:
        sys.exit(f"{sessions} sessions should be stored, and there are {stored}")


def time_first_page(url):
    began = time.perf_counter()
    page = list_waiting(url, status="open", limit=PAGE)
    seconds = time.perf_counter() - began
    if [item.session_id for item in page.items] != [f"waiting{number}" for number in range(PAGE)]:
        sys.exit("The first page does not hold the oldest questions")
    return seconds


def listing(server, args):
    url = server.new_database()
    fill(url, args.sessions, args.waiting)
    first = time_first_page(url) * 1000
    cpu_before = time.process_time()
    times = [time_first_page(url) * 1000 for _ in range(LISTINGS)]
    cpu = (time.process_time() - cpu_before) * 1000 / LISTINGS
    median = statistics.median(times)
    print(
        f"First {PAGE} open questions of {args.waiting}, among {args.sessions} sessions: median {median:.0f} ms "
        f"({min(times):.0f} to {max(times):.0f}), with {cpu:.0f} ms of CPU; {first:.0f} ms with a new connection"
    )
    return median < TARGET_SECONDS * 1000


def resume(server, args):
    for side in SIDES:
        side.install()
    is_cheapest = True
    with tempfile.TemporaryDirectory() as folder:
        for database, address in {"PostgreSQL": server.new_database(), "SQLite": folder}.items():
            passes = {side: [] for side in SIDES}
            for side in SIDES * PASSES:  # In turn, so that a change in the machine's load meets every side.
                passes[side].append(json.loads(side.run("database_worker", side.module, address, str(args.rounds))))
            cpu = {side: statistics.median(each["cpu_ms"] for each in passes[side]) for side in SIDES}
            for side in SIDES:
                wall = statistics.median(each["wall_ms"] for each in passes[side])
                version = side.versions()[side.package]
                print(f"{database}, {side.title} {version}: {cpu[side]:.1f} ms of CPU, {wall:.1f} ms in all")
            is_cheapest &= min(cpu, key=cpu.get) == SIDES[0]
    return is_cheapest


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sessions", type=int, default=100_000)
    parser.add_argument("--waiting", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--only", choices=["listing", "resume"])
    args = parser.parse_args()
    if not REAL_WAITING <= args.waiting < args.sessions:
        parser.error(f"--waiting has to be at least {REAL_WAITING}, and below --sessions")
    with Postgres(fsync=True) as server:
        parts = [part for part in (listing, resume) if args.only in (None, part.__name__)]
        missed = [part.__name__ for part in parts if not part(server, args)]
    if missed:
        sys.exit(f"That misses the target for: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
