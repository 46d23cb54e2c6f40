"""How the benchmarks take and print their figures."""

from collections.abc import Callable
from time import perf_counter


def timed(call: Callable, *given, **settings) -> tuple[float, object]:
    """The seconds that a call takes, and what it returns."""
    started = perf_counter()
    result = call(*given, **settings)
    return perf_counter() - started, result


def print_table(rows: list[dict[str, object]]) -> None:
    """As Markdown, for the docs."""
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    print("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines), end="\n\n", flush=True)


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{int(seconds < 0.1)}f}"
