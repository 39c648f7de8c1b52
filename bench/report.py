"""Results, and their Markdown table."""
from dataclasses import dataclass

UNITS = {
    "s": [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)],
    "B": [("GiB", 2.0**30), ("MiB", 2.0**20), ("KiB", 2.0**10), ("B", 1.0)],
}
HEADER = "| Work | pmukit | Beside | Ratio | Goal | Met |\n|---|--:|---|--:|--:|---|"


@dataclass(frozen=True)
class Row:
    """One line of the table. `unit` is "s", "B", or "" for a plain number.

    With `goal`, other / ours should be at least that. With `limit`, ours / other should be at most that, or
    ours itself where there is no other. With neither, the row only informs.
    """
    work: str
    ours: float
    other_name: str = ""
    other: float | None = None
    goal: float | None = None
    limit: float | None = None
    unit: str = "s"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def quantity(value: float, unit: str) -> str:
    if not unit:
        return number(value)
    name, size = next((step for step in UNITS[unit] if abs(value) >= step[1]), UNITS[unit][-1])
    return f"{number(value / size)} {name}"


def markdown(row: Row) -> str:
    beside = ratio = goal = ""
    met = None
    if row.other is None:
        if row.limit is not None:
            goal, met = f"≤ {quantity(row.limit, row.unit)}", row.ours <= row.limit
    else:
        beside = f"{row.other_name}, {quantity(row.other, row.unit)}"
        if row.limit is not None:
            ratio, goal = f"{number(row.ours / row.other)}x as much", f"≤ {row.limit:g}x"
            met = row.ours <= row.limit * row.other
        elif row.ours <= 0:
            ratio = "lost in noise"
        else:
            ratio = f"{number(row.other / row.ours)}x"
            if row.goal is not None:
                goal, met = f"{row.goal:g}x", row.other >= row.goal * row.ours
    verdict = {None: "", True: "yes", False: "**no**"}[met]
    cells = [row.work, quantity(row.ours, row.unit), beside, ratio, goal, verdict]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
