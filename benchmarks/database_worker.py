"""One side's part of `database.py`: `python -m benchmarks.database_worker SIDE ADDRESS ROUNDS`.

The address is a PostgreSQL URL, or a folder for SQLite. The work is the nested pause and resume of `sides/`, with the
function that opens its store replaced. It prints the medians of one round. The CPU time is this process's alone.
"""

import asyncio
import importlib
import json
import statistics
import sys
import time
from contextlib import asynccontextmanager

from .script import Team, expect

WARM_UP_ROUNDS = 5


def use_database_in_strands(side, address):
    from strands.session import SnapshotSessionManager
    from strands.storage import SQLStorage

    storage = SQLStorage(address if "://" in address else f"sqlite:///{address}/strands.db")
    side.open_session = lambda layout, key, folder: SnapshotSessionManager(key, storage=storage)


def use_database_in_agno(side, address):
    if "://" in address:
        from agno.db.postgres import PostgresDb

        side.open_database = lambda url: PostgresDb(db_url=url.replace("postgresql:", "postgresql+psycopg:"))


def use_database_in_langgraph(side, address):
    @asynccontextmanager
    async def open_checkpointer(url):
        from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

        async with AsyncPostgresSaver.from_conn_string(url) as checkpointer:
            await checkpointer.setup()
            yield checkpointer

    if "://" in address:
        side.open_checkpointer = open_checkpointer


USE_DATABASE = {
    "strands": use_database_in_strands,
    "agno": use_database_in_agno,
    "langgraph": use_database_in_langgraph,
}


async def measure(name, address, rounds):
    side = importlib.import_module(f"benchmarks.sides.{name}")
    USE_DATABASE[name](side, address)
    team = Team()
    cpu = []
    wall = []
    async with side.nest(team, address) as (pause, resume):
        for _ in range(WARM_UP_ROUNDS + rounds):
            cpu_before = time.process_time()
            wall_before = time.perf_counter()
            answer = await resume(await pause())
            cpu.append(time.process_time() - cpu_before)
            wall.append(time.perf_counter() - wall_before)
            expect("answer", answer, team.callers[-1].answer)
    team.check(WARM_UP_ROUNDS + rounds)
    times = {"cpu_ms": cpu, "wall_ms": wall}
    return {kind: statistics.median(values[WARM_UP_ROUNDS:]) * 1000 for kind, values in times.items()}


if __name__ == "__main__":
    print(json.dumps(asyncio.run(measure(sys.argv[1], sys.argv[2], int(sys.argv[3])))))
