"""Run generated programs on strands-agents 1.70.0 and here, and report where they disagree.

The first run installs 1.70.0 in an environment of its own, under ~/.cache/strands-cascade.
"""

import argparse
import contextlib
import json
import sys
from collections import Counter, defaultdict

from .compare import compare, describe, signature
from .programs import generate
from .rules import DIVERGES, RULES
from .shrink import shrink
from .workers import ROOT, Pair


def parse_arguments():
    parser = argparse.ArgumentParser(prog="hatch run test-differential", description=__doc__)
    parser.add_argument("--count", type=int, default=2000, help="how many programs to run (default: 2000)")
    parser.add_argument("--start", type=int, default=0, help="the first seed (default: 0)")
    parser.add_argument("--seed", type=int, help="print and run this one program")
    parser.add_argument("--shrink", action="store_true", help="with --seed: first make the program as small as it gets")
    parser.add_argument("--traces", action="store_true", help="with --seed: print both traces in full")
    parser.add_argument("--checkout", default=ROOT, help="another checkout of this project to run in place of this one")
    arguments = parser.parse_args()
    if arguments.seed is None and (arguments.shrink or arguments.traces):
        parser.error("--shrink and --traces need --seed")
    if arguments.count < 1:
        parser.error("--count must be 1 or more")
    return arguments


def run_one(pair, arguments):
    def kind_of_difference(program):
        difference = compare(program, *pair.run(program)).difference
        return difference and signature(difference)

    program = generate(arguments.seed)
    if arguments.shrink and (kind := kind_of_difference(program)):
        program = shrink(program, lambda smaller: kind_of_difference(smaller) == kind)
    print(json.dumps(program, indent=2))
    traces = pair.run(program)
    if arguments.traces:
        for side, trace in zip(["1.70.0", "here"], traces, strict=True):
            print(f"\n{side}", *map(json.dumps, trace), sep="\n  ")
    comparison = compare(program, *traces)
    print("Rules used:", ", ".join(sorted(comparison.rules)) or "none")
    print(describe(comparison.difference) if comparison.difference else "The two agree.")
    return comparison.difference is None


def run_many(pair, seeds):
    excused = Counter()
    failures = defaultdict(list)
    totals = Counter()
    diverging = {rule.name for rule in RULES if rule.skips is DIVERGES}
    for seed in seeds:
        program = generate(seed)
        upstream, ours = pair.run(program)
        comparison = compare(program, upstream, ours)
        excused.update(comparison.rules)
        totals.update(entries=len(upstream), compared=comparison.compared)
        if comparison.difference:
            failures[signature(comparison.difference)].append(seed)
        elif comparison.rules & diverging:
            totals["cut short"] += 1
        else:
            totals["excused" if comparison.rules else "identical"] += 1

    print("Programs that each rule excused (* ends the comparison of that program):")
    for rule in sorted(RULES, key=lambda rule: -excused[rule.name]):
        print(f"{excused[rule.name]:6} {'*' if rule.name in diverging else ' '} {rule.name}  [{rule.row}]")
    for kind, failed in failures.items():
        print(f"DISAGREE {kind}: {len(failed)}, such as", ", ".join(f"--seed {seed}" for seed in failed[:3]))
    print(
        f"{len(seeds)} programs: {totals['identical']} identical, {totals['excused']} agree to the end under a rule, "
        f"{totals['cut short']} agree until a rule ends the comparison, {sum(map(len, failures.values()))} disagree. "
        f"{totals['compared'] / totals['entries']:.1%} of the trace entries were compared."
    )
    return not failures


def main():
    arguments = parse_arguments()
    with contextlib.closing(Pair(arguments.checkout)) as pair:
        if arguments.seed is not None:
            return run_one(pair, arguments)
        return run_many(pair, range(arguments.start, arguments.start + arguments.count))


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
