"""Results as Markdown tables, for the terminal and for the docs."""

from __future__ import annotations

from collections.abc import Iterator
from statistics import median
from typing import Any

from .environments import FLOOR, OURS, PEERS, SDKS, SIDES, UPSTREAM
from .rows import ROWS
from .sdk.rows import ROWS as SDK_ROWS
from .sdk.rows import VENDORS

Results = dict[str, Any]
MAX_GROWTH = 1.3
MAX_MEMORY_MB = 40


def figure(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def times(ratio: float | None) -> str:
    return "–" if ratio is None else f"{ratio:.1f}×" if ratio >= 2 else f"{ratio:.2f}×"


def verdict(target: str, met: bool) -> str:
    return f"{target}, {'met' if met else 'short'}"


def table(header: list[str], lines: list[list[str]]) -> str:
    if not lines:
        return ""
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *lines])


def medians(samples: Results, quantity: str) -> dict[str, float]:
    return {side: median(values[quantity]) for side, values in samples.items()}


def lead(costs: dict[str, float], other: str | None) -> float | None:
    """How many times our cost the other side's is."""
    return costs[other] / costs[OURS] if other in costs and OURS in costs else None


def measured_rows(results: Results) -> list[tuple[str, Results]]:
    return [(name, results["rows"][name]) for name in ROWS if name in results["rows"]]


def _sdk_rows(results: Results) -> Iterator[tuple[str, str, Results]]:
    for vendor in VENDORS:
        for name in SDK_ROWS:
            if samples := results.get("sdk", {}).get(f"{vendor}-{name}"):
                yield vendor, name, samples


def _best_peer(costs: dict[str, float]) -> str:
    best = min((peer for peer in PEERS if peer in costs), key=costs.get, default=None)
    return f"{times(lead(costs, best))} {SIDES[best].title}" if best else "–"


def sdk_ratios(results: Results) -> str:
    lines = []
    for vendor, name, samples in _sdk_rows(results):
        cpu = medians(samples, "cpu_ms")
        ratio = lead(cpu, UPSTREAM)
        target = SDK_ROWS[name].target(vendor)
        goal = verdict(f"{target}×", ratio >= target) if target and ratio else "–"
        leads = [times(ratio), goal, _best_peer(cpu), times(lead(cpu, FLOOR))]
        lines.append([VENDORS[vendor], SDK_ROWS[name].title, figure(cpu.get(OURS)), *leads])
    return table(["SDK", "Work", "Our CPU ms", "1.70.0", "Target", "Best peer", "Bare SDK"], lines)


def sdk_absolutes(results: Results) -> str:
    rows = list(_sdk_rows(results))
    sides = [side for side in SIDES if any(side in samples for _, _, samples in rows)]
    further = {"start": ("memory_mb", "memory, MB"), "long": ("connections", "new connections")}
    further["streams"] = ("wall_ms", "wall ms")
    lines = []
    for vendor, name, samples in rows:
        shown = [("cpu_ms", SDK_ROWS[name].title)]
        if name in further:
            quantity, unit = further[name]
            shown.append((quantity, f"The same, {unit}"))
        for quantity, title in shown:
            values = medians(samples, quantity)
            lines.append([VENDORS[vendor], title, *(figure(values.get(side)) for side in sides)])
    titles = ["Bare SDK" if side == FLOOR else SIDES[side].title for side in sides]
    return table(["SDK", "CPU ms", *titles], lines)


def ratios(results: Results) -> str:
    lines = []
    for name, samples in measured_rows(results):
        cpu, wall, target = medians(samples, "cpu_ms"), medians(samples, "wall_ms"), ROWS[name].target
        ratio = lead(cpu, UPSTREAM)
        goal = verdict(f"{target}×", ratio >= target) if target and ratio else "–"
        cells = [ROWS[name].title, figure(cpu.get(OURS)), times(ratio), goal, times(lead(wall, UPSTREAM))]
        lines.append([*cells, _best_peer(cpu), _best_peer(wall)])
    header = ["Work", "Our CPU ms", "1.70.0, CPU", "Target", "1.70.0, wall", "Best peer, CPU", "Best peer, wall"]
    return table(header, lines)


def absolutes(results: Results) -> str:
    rows = measured_rows(results)
    sides = [side for side in SIDES if any(side in samples for _, samples in rows)]
    lines = []
    for name, samples in rows:
        cpu, wall = medians(samples, "cpu_ms"), medians(samples, "wall_ms")
        cells = [f"{figure(cpu[side])} / {figure(wall[side])}" if side in cpu else "–" for side in sides]
        lines.append([ROWS[name].title, *cells])
    if "start" in results["rows"]:
        memory = medians(results["rows"]["start"], "memory_mb")
        goal = f"under {MAX_MEMORY_MB}"
        goal = verdict(goal, memory[OURS] < MAX_MEMORY_MB) if OURS in memory else goal
        title = f"Memory after the first answer, MB (target: {goal})"
        lines.append([title, *(figure(memory.get(side)) for side in sides)])
    return table(["CPU ms / wall ms", *(SIDES[side].title for side in sides)], lines)


def _growth_lines(checks: Results) -> Iterator[tuple[str, list[float], float]]:
    if "growth" in checks:
        yield "A tool cycle, CPU µs, by cycle", checks["growth"]["cycle_us"], MAX_GROWTH
        yield "A streamed delta, CPU µs, by cycle", checks["growth"]["delta_us"], MAX_GROWTH
    for layout, figures in checks.get("sessions", {}).items():
        for key, title in [("stored_kb", "stored kB"), ("cpu_ms", "resume CPU ms"), ("wall_ms", "resume wall ms")]:
            yield f"{layout.capitalize()} layout, {title}, by messages", figures[key], 10


def growth(results: Results) -> str:
    lines = [
        [title, figure(small), figure(large), times(large / small), verdict(f"{limit}×", large <= small * limit)]
        for title, (small, large), limit in _growth_lines(results["checks"])
    ]
    return table(["Cost", "At 200", "At 2,000", "Growth", "Target, at most"], lines)


def load(results: Results) -> str:
    checks, moments = results["checks"], []
    if crowd := checks.get("crowd"):
        title = f"{crowd['agents']:,} agents at once ({crowd['cpu_s']} s CPU, {crowd['wall_s']} s wall), peak"
        moments += [(title, crowd["peak"]), ("The same, afterwards", crowd["after"])]
    for check, title in [("soak-kept", "One long-lived agent"), ("soak-fresh", "A fresh agent each time")]:
        series = checks.get(check, {}).get("series", [])
        moments += [(f"{title}, after {at['invocations']:,} invocations", at) for at in series[:1] + series[-1:]]
    lines = [[title, *(figure(at[key]) for key in ("memory_mb", "threads", "handles"))] for title, at in moments]
    return table(["Load", "Memory, MB", "Threads", "File handles"], lines)


def _setup(machine: Results | None, rows: Results, versions: Results) -> str:
    if not machine:
        return ""
    named = [
        f"{side.title} {versions[name][side.package]}"
        for name, side in SIDES.items()
        if side.package and name in versions
    ]
    where = "Measured on {date}: {processor}, {cores} cores, {system}, Python {python}, load average {load}."
    rounds = {len(side["cpu_ms"]) for samples in rows.values() for side in samples.values()}
    counts = f" Medians of {'up to ' if len(rounds) > 1 else ''}{max(rounds)} rounds." if rounds else ""
    return f"{where.format(**machine)}{counts}\nVersions: {', '.join(named)}."


def sdk_setup(results: Results) -> str:
    text = _setup(results.get("sdk_machine"), results.get("sdk", {}), results["versions"])
    ours = results["versions"].get(OURS, {})
    if text and (sdks := [f"{name} {ours[name]}" for name in SDKS if name in ours]):
        text += f"\nSDKs: {', '.join(sdks)}."
    return text


def setup(results: Results) -> str:
    return _setup(results.get("machine"), results["rows"], results["versions"])


SECTIONS = {
    section.__name__: section
    for section in (sdk_ratios, sdk_absolutes, sdk_setup, ratios, absolutes, growth, load, setup)
}
