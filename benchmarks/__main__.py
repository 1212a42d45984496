"""Compare agent frameworks through real SDKs (--sdk), on a scripted model (--rows) and under load (--checks).

With none of the three, everything runs.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import re
import shutil
import sys
from collections.abc import Callable, Collection
from datetime import date
from pathlib import Path

from . import compare, report
from .environments import CACHE, OURS, SIDES, Side, SideFailed
from .rows import ROWS
from .sdk import compare as sdk_compare
from .sdk.rows import ROWS as SDK_ROWS
from .sdk.rows import VENDORS
from .tables import SECTIONS, Results

CHECKS = ("growth", "crowd", "soak-kept", "soak-fresh", "sessions")
SDK_ROUNDS = 3
SCRIPTED_ROUNDS = 7
PROFILES = [*(f"{vendor}-{row}" for vendor in VENDORS for row in SDK_ROWS), *ROWS]


def some_of(known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = list(known if text == "all" else dict.fromkeys(text.split(",")))
        if unknown := [name for name in names if name not in known]:
            raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of: all, {', '.join(known)}")
        return names

    return parse


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    for flag, known, default in [
        ("--sdk", SDK_ROWS, []),
        ("--vendors", VENDORS, list(VENDORS)),
        ("--rows", ROWS, []),
        ("--checks", CHECKS, []),
        ("--sides", SIDES, list(SIDES)),
    ]:
        parser.add_argument(flag, type=some_of(known), default=default, help=f"all, or any of {','.join(known)}")
    parser.add_argument(
        "--rounds",
        type=int,
        help=f"samples of each side (default: {SDK_ROUNDS} for --sdk, {SCRIPTED_ROUNDS} for --rows)",
    )
    parser.add_argument("--json", type=Path, default=CACHE / "last.json", help="where results go (%(default)s)")
    parser.add_argument("--publish", action="store_true", help="also update results.json and docs/performance.md")
    parser.add_argument("--install", action="store_true", help="only build the environments anew, with newest peers")
    parser.add_argument(
        "--profile", choices=[row for row in PROFILES if not row.endswith("start")], help="profile our side of a row"
    )
    options = parser.parse_args()
    if options.rounds is not None and options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not (options.sdk or options.rows or options.checks):
        options.sdk = list(SDK_ROWS)
        options.rows = list(ROWS)
        options.checks = list(CHECKS)
    if options.publish and (options.sdk or options.rows) and len(options.sides) < len(SIDES):
        parser.error("--publish needs every side, since a row's ratios come from one run: leave out --sides")
    if not shutil.which("uv"):
        parser.error("uv builds the environments and is not on PATH: use `hatch run bench`, or `pip install uv`")
    return options


def describe_machine() -> dict[str, object]:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return {
        "date": date.today().isoformat(),
        "processor": model[1] if model else platform.machine(),
        "cores": os.cpu_count(),
        "system": platform.system(),
        "python": platform.python_version(),
        "load": round(os.getloadavg()[1], 1),
    }


def measure(options: argparse.Namespace, sides: list[Side]) -> tuple[Results, list[str]]:
    """Return the results and the failures. One failure does not cost the rest of a long run."""
    results = {"sdk": {}, "rows": {}, "checks": {}}
    failures = []
    for vendor in options.vendors if options.sdk else ():
        try:
            results["sdk"] |= sdk_compare.measure(vendor, options.sdk, sides, options.rounds or SDK_ROUNDS)
        except SideFailed as error:
            failures.append(f"{vendor}: {error}")
    for part, name in [*(("rows", row) for row in options.rows), *(("checks", check) for check in options.checks)]:
        print(f"Measuring {name}", file=sys.stderr)
        try:
            if part == "rows":
                results[part][name] = compare.measure(name, sides, options.rounds or SCRIPTED_ROUNDS)
            else:
                results[part][name] = json.loads(SIDES[OURS].run("scale", name))
        except SideFailed as error:
            failures.append(f"{name}: {error}")
    versions = {side.name: side.versions() for side in sides}
    # The two kinds of row can be published apart, so each says when and where it was measured.
    setups = {"sdk_machine": options.sdk, "machine": options.rows or options.checks}
    machines = {name: describe_machine() for name, was_measured in setups.items() if was_measured}
    return {**machines, **results, "versions": versions}, failures


def main() -> str | None:
    options = parse_arguments()
    ours = SIDES[OURS]
    if options.profile:
        ours.install()
        if options.profile in ROWS:
            print(ours.run("worker", ours.module, options.profile, "--profile"))
        else:
            print(sdk_compare.profile(ours, *options.profile.split("-")))
        return None
    sides = [SIDES[name] for name in options.sides] if options.sdk or options.rows else [ours]
    for side in dict.fromkeys([*sides, ours] if options.checks else sides):
        side.install(fresh=options.install)
    if options.install:
        return None
    results, failures = measure(options, sides)
    options.json.write_text(report.to_json(results), encoding="utf-8")
    print(*filter(None, (section(results) for section in SECTIONS.values())), sep="\n\n")
    if options.publish and not failures:
        report.publish(results)
    return "\n".join(failures) or None


if __name__ == "__main__":
    sys.exit(main())
