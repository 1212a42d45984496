"""Time a Graph of 100 agents and one of 1,000, and fail if the larger costs more than 12 times the smaller.

    python benchmarks/graph_scaling.py [--rounds 7]

A figure is the CPU time of building the graph and running it once, in the best round. The agents are made beforehand,
and their model answers at once. The garbage collector runs as usual. It also runs on strands-agents 1.70.0.
"""

import argparse
import asyncio
import gc
import statistics
import sys
import time
import warnings

from strands import Agent
from strands.models import Model
from strands.multiagent import GraphBuilder, Status

SMALL, LARGE, LIMIT, WIDTH = 100, 1000, 12, 10

# Each gives the nodes that lead to a node. In "layers", each has two in the layer before it.
SHAPES = {
    "chain": lambda node: [node - 1] if node else [],
    "fan-out": lambda node: [0] if node else [],
    "layers": lambda node: [node - WIDTH, node - node % WIDTH - WIDTH + (node + 1) % WIDTH] if node >= WIDTH else [],
}


class Instant(Model):
    def get_config(self):
        return {}

    def update_config(self, **config):
        raise NotImplementedError

    def structured_output(self, *args, **kwargs):
        raise NotImplementedError

    async def stream(self, *args, **kwargs):
        yield {"messageStart": {"role": "assistant"}}
        yield {"contentBlockDelta": {"delta": {"text": "ok"}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn"}}


async def milliseconds(sources_of, size):
    agents = [Agent(Instant(), callback_handler=None) for _ in range(size)]
    gc.collect()
    began = time.process_time()
    builder = GraphBuilder()
    for node, agent in enumerate(agents):
        builder.add_node(agent, str(node))
        for source in sources_of(node):
            builder.add_edge(str(source), str(node))
    result = await builder.build().invoke_async("go")
    spent = time.process_time() - began
    assert result.status == Status.COMPLETED and len(result.execution_order) == size
    return spent * 1000


async def mean_milliseconds(sources_of, size):
    """Both sizes are timed over as many nodes, since a short run is likelier to miss a busy moment."""
    return statistics.mean([await milliseconds(sources_of, size) for _ in range(LARGE // size)])


async def main(rounds):
    print(f"| Shape | {SMALL} nodes | {LARGE:,} nodes | Ratio |\n|---|---|---|---|")
    ratios = []
    for name, sources_of in SHAPES.items():
        pairs = [[await mean_milliseconds(sources_of, size) for size in (SMALL, LARGE)] for _ in range(rounds)]
        small, large = map(min, zip(*pairs, strict=True))
        ratios.append(large / small)
        print(f"| {name} | {small:.1f} ms | {large:.0f} ms | {ratios[-1]:.1f} |")
    return max(ratios) <= LIMIT


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=7)
    warnings.simplefilter("ignore")
    sys.exit(0 if asyncio.run(main(**vars(parser.parse_args()))) else f"A ratio is above {LIMIT}.")
