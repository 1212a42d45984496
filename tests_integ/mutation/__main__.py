"""Mutate the pause mechanism. Fails unless the mutants that survive are those in survivors.txt."""

import argparse
import collections
import contextlib
import gc
import importlib
import pkgutil
import random
import re
import sys
import tempfile
from pathlib import Path

import pytest

from tests_integ.mutation import survivors
from tests_integ.mutation.forks import Forks
from tests_integ.mutation.mutants import Switchboard

SUITES = ["tests/pause", "tests/agent", "tests/session", "tests/multiagent", "tests/telemetry/test_spans.py"]
# Slow, or run in other processes, which have no mutants.
LEFT_OUT = "not (ten_thousand or up_to_64 or a_hundred_nested or a_kill_at_any_write)"


def in_turns(tests, most, mutants=frozenset()):
    """Put one case of each parametrized test before the second of any, and keep the `most` first of each.

    A later case is kept too if it is the first to reach one of the mutants.
    """
    seen, reached, turns = collections.Counter(), collections.defaultdict(set), {}
    for test in tests:
        seen[family := test.name.partition("[")[0]] += 1
        if seen[family] <= most or (test.reached & mutants) - reached[family]:
            turns[test] = seen[family]
            reached[family] |= test.reached
    return sorted(turns, key=turns.get)


class Campaign:
    def __init__(self, board, forks, options):
        self.mutants, self.forks, self.options = board.mutants, forks, options
        self.tests, self.reachers = [], collections.defaultdict(list)
        self.kills = collections.defaultdict(collections.Counter)
        self.verdicts, self.listed = {}, survivors.read()

    def pytest_runtestloop(self, session):
        if session.testsfailed:
            raise SystemExit("The tests could not be collected.")
        self.forks.items = session.items
        self.warm_up()
        chosen = [number for number, mutant in enumerate(self.mutants) if self.is_chosen(mutant.name)]
        tough = {number for number in chosen if not self.try_alone(number, self.likeliest(number))}
        # Neighbours are the likeliest to hide each other, so they go into different groups.
        for group in (set(sorted(tough)[first :: self.options.groups]) for first in range(self.options.groups)):
            while group:
                print(f"Trying {len(group)} mutants together.", flush=True)
                group = self.try_together(group)
        for number in chosen:
            if number not in self.verdicts:
                self.settle(number, self.listed.get(self.mutants[number].name))
        self.check_killers()
        return True

    def is_chosen(self, name):
        return re.search(self.options.only, name) and (name in self.listed or not self.options.listed)

    def stale_lines(self):
        """Give each listed survivor that is none, with the reason."""
        verdicts = {self.mutants[number].name: verdict for number, verdict in self.verdicts.items()}
        found = {name: verdicts.get(name, "gone") for name in self.listed if self.is_chosen(name)}
        return {name: verdict for name, verdict in found.items() if verdict != self.listed[name]}

    def warm_up(self):
        for module in pkgutil.iter_modules(importlib.import_module("strands.interrupt").__path__):
            importlib.import_module(f"strands.interrupt.{module.name}")
        for name in ("tools._call", "approvals._policy", "session._keeper"):
            importlib.import_module(f"strands.{name}")
        modules, tests = self.forks.survey()
        for name in modules:
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
        random.Random(0).shuffle(tests)
        for test in tests:
            if test.failed:
                print(f"Left out, since it fails with no mutant: {test.name}")
                continue
            self.tests.append(test)
            for number in test.reached:
                self.reachers[number].append(test)
        gc.freeze()

    def likeliest(self, number):
        """Prefer tests that killed a neighbour, then quick ones that take a rare path through the function."""
        function = self.mutants[number].function
        near = {index for index, other in enumerate(self.mutants) if other.function == function}

        def promise(test):
            rarity = sum(1 / len(self.reachers[index]) for index in test.reached & near)
            return -self.kills[function][test], -rarity / (test.seconds + 0.02)

        return in_turns(sorted(self.reachers[number], key=promise), self.options.cases)[: self.options.alone]

    def try_alone(self, number, tests):
        killer, hung = self.forks.first_to_fail({number}, tests)
        if killer is not None and self.mutants[number].name in self.listed:  # A busy machine must not strike it off.
            killer, hung = self.forks.first_to_fail({number}, [killer])
        if killer is not None:
            self.kills[self.mutants[number].function][killer] += 1
            self.announce(number, "hung" if hung else "killed", killer.name)
        return killer is not None

    def try_together(self, group):
        """Most of these pass most tests, so one run serves them all. Give those that need another round."""
        tests = in_turns([test for test in self.tests if test.reached & group], self.options.cases, group)
        deferred = set()
        while failed := self.forks.first_to_fail(group, tests)[0]:
            deferred |= self.bisect(sorted(group & failed.reached), failed) or set()
            group = group - deferred - self.verdicts.keys()
            tests = [test for test in tests[tests.index(failed) + 1 :] if test.reached & group]
        return deferred

    def bisect(self, numbers, test):
        """Find the mutants that fail the test alone. Of those that only fail it together, give some to set aside.

        None means that the test passes.
        """
        if len(numbers) < 2:
            return set() if numbers and self.try_alone(numbers[0], [test]) else None
        if self.forks.first_to_fail(set(numbers), [test])[0] is None:
            return None
        middle = len(numbers) // 2
        first, second = self.bisect(numbers[:middle], test), self.bisect(numbers[middle:], test)
        return set(numbers[:middle]) if first is second is None else (first or set()) | (second or set())

    def settle(self, number, listed_as):
        """One mutant can hide another, so a new survivor first faces every test alone."""
        tests = self.reachers[number]
        if listed_as or not self.try_alone(number, in_turns(tests, len(tests))):
            self.announce(number, listed_as or "SURVIVED", f"{len(tests)} tests reach it")

    def announce(self, number, verdict, detail):
        self.verdicts[number] = verdict
        print(verdict, self.mutants[number].name, f"line {self.mutants[number].line}", detail, sep="\t", flush=True)

    def check_killers(self):
        for test in {test for killers in self.kills.values() for test in killers}:
            if self.forks.first_to_fail(set(), [test])[0]:
                raise SystemExit(f"{test.name} also fails alone with no mutant, so its kills prove nothing.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a regular expression for the names of the mutants to run")
    parser.add_argument("--alone", type=int, default=2, help="tests to try on each mutant by itself (default: 2)")
    parser.add_argument("--cases", type=int, default=6, help="cases to try of each parametrized test (default: 6)")
    parser.add_argument("--groups", type=int, default=4, help="groups in which to try the rest (default: 4)")
    parser.add_argument("--listed", action="store_true", help="run only the mutants in survivors.txt")
    parser.add_argument("--prune", action="store_true", help="take what is killed or gone out of survivors.txt")
    parser.add_argument("--tests", nargs="+", default=SUITES, help="what pytest is to collect")
    options, board = parser.parse_args(), Switchboard()
    sys.meta_path.insert(0, board)
    with tempfile.TemporaryDirectory() as folder:
        forks = Forks(board, Path(folder, "tests"))
        campaign = Campaign(board, forks, options)
        flags = ["-qqs", "--assert=plain", "-pno:cacheprovider", "-k", LEFT_OUT, f"--basetemp={forks.folder}"]
        status = pytest.main([*options.tests, *flags], plugins=[forks, campaign])
    if status:
        return status
    counts, stale = collections.Counter(campaign.verdicts.values()), campaign.stale_lines()
    for name, verdict in stale.items():
        print("PRUNED" if options.prune else "STALE", name, f"listed, but {verdict}", sep="\t")
    if options.prune:
        survivors.remove(stale)
    print(counts.total(), "mutants:", dict(counts.most_common()))
    return bool(counts["SURVIVED"] or (stale and not options.prune))


sys.exit(main())
