"""Mutate the pause mechanism. Fails if a mutant survives that survivors.txt does not account for."""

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

from tests_integ.mutation.forks import Forks
from tests_integ.mutation.mutants import Switchboard

SUITES = ["tests/pause", "tests/agent", "tests/session", "tests/multiagent"]
# Slow, or run in other processes, which have no mutants.
LEFT_OUT = "not (ten_thousand or up_to_64 or a_hundred_nested or a_kill_at_any_write)"


def listed_survivors():
    """Each line is a class and a mutant's name."""
    lines = Path(__file__).with_name("survivors.txt").read_text().splitlines()
    return dict(line.split(maxsplit=1)[::-1] for line in lines if line and not line.startswith("#"))


def in_turns(tests, most):
    """Put one case of each parametrized test before the second of any, and keep the `most` first of each."""
    seen, turns = collections.Counter(), {}
    for test in tests:
        seen[family := test.name.partition("[")[0]] += 1
        turns[test] = seen[family]
    return sorted((test for test in tests if turns[test] <= most), key=turns.get)


class Campaign:
    def __init__(self, board, forks, options):
        self.mutants, self.forks, self.options = board.mutants, forks, options
        self.tests, self.reachers = [], collections.defaultdict(list)
        self.kills = collections.defaultdict(collections.Counter)
        self.verdicts = {}

    def pytest_runtestloop(self, session):
        if session.testsfailed:
            raise SystemExit("The tests could not be collected.")
        self.forks.items = session.items
        self.warm_up()
        chosen = [number for number, mutant in enumerate(self.mutants) if re.search(self.options.only, mutant.name)]
        tough = {number for number in chosen if not self.try_alone(number, self.likeliest(number))}
        while tough:
            print(f"Trying {len(tough)} mutants together.", flush=True)
            tough = self.try_together(tough)
        listed = listed_survivors()
        for number in chosen:
            if number not in self.verdicts:
                self.settle(number, listed.get(self.mutants[number].name))
        self.check_killers()
        return True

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
        if killer is not None:
            self.kills[self.mutants[number].function][killer] += 1
            self.announce(number, "hung" if hung else "killed", killer.name)
        return killer is not None

    def try_together(self, group):
        """Most of these pass most tests, so one run serves them all. Give those that need another round."""
        tests = in_turns([test for test in self.tests if test.reached & group], self.options.cases)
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
    parser.add_argument("--tests", nargs="+", default=SUITES, help="what pytest is to collect")
    options, board = parser.parse_args(), Switchboard()
    sys.meta_path.insert(0, board)
    with tempfile.TemporaryDirectory() as folder:
        forks = Forks(board, Path(folder, "tests"))
        campaign = Campaign(board, forks, options)
        flags = ["-qqs", "--assert=plain", "-pno:cacheprovider", "-k", LEFT_OUT, f"--basetemp={forks.folder}"]
        status = pytest.main([*options.tests, *flags], plugins=[forks, campaign])
    counts = collections.Counter(campaign.verdicts.values())
    print(counts.total(), "mutants:", dict(counts.most_common()))
    return status or bool(counts["SURVIVED"])


sys.exit(main())
