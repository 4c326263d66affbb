"""The Markdown table that holds the figures against their targets."""

from collections.abc import Mapping
from statistics import median

from benchmark import targets
from benchmark.targets import CLUSTER_ROWS, DEFAULT, ROWS, SEMEL, SYNCING, TITLES, Row
from benchmark.workloads import Figures


def table(runs: Mapping[str, list[Figures]], nodes: int, *, tls: bool = False) -> str:
    """Medians of each broker's runs. A row that no run measured is left out."""
    kafkas = [kafka for kafka in (DEFAULT, SYNCING) if kafka in runs]
    brokers = [broker for broker in TITLES if broker in runs]
    columns = [TITLES[broker] for broker in brokers]
    columns += [TITLES[kafka].replace("Kafka", "Semel ÷") for kafka in kafkas]
    lines = [
        ["Measure", *columns, "Target", "Result"],
        ["---", *["--:"] * len(columns), "---", "---"],
    ]
    rows = ROWS if nodes == 1 else (*map(targets.for_cluster, ROWS), *CLUSTER_ROWS)
    for row in map(targets.under_tls, rows) if tls else rows:
        if medians := medians_of(runs, row.figure):
            lines.append(_cells(row, medians, brokers, kafkas))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def medians_of(runs: Mapping[str, list[Figures]], figure: str) -> dict[str, float]:
    return {
        broker: median(values)
        for broker, its_runs in runs.items()
        if (values := [run[figure] for run in its_runs if figure in run])
    }


def _cells(
    row: Row, medians: Mapping[str, float], brokers: list[str], kafkas: list[str]
) -> list[str]:
    compared = [kafka for kafka in kafkas if SEMEL in medians and medians.get(kafka)]
    ratios = {kafka: medians[SEMEL] / medians[kafka] for kafka in compared}
    bounds = [
        f"{sign} {bound:.2g} of {TITLES[kafka].removeprefix('Kafka ')}"
        for sign, by_kafka in (("≥", row.at_least), ("≤", row.at_most))
        for kafka, bound in by_kafka.items()
    ]
    if row.limit is not None:
        bounds.append(f"≤ {row.limit:g}")
    if row.floor is not None:
        bounds.append(f"≥ {row.floor:g}")
    return [
        row.title,
        *(_number(medians.get(broker)) for broker in brokers),
        *(_number(ratios.get(kafka)) for kafka in kafkas),
        ", ".join(bounds),
        _result(row, medians.get(SEMEL), ratios),
    ]


def _result(row: Row, semel: float | None, ratios: Mapping[str, float]) -> str:
    held = [ratios[kafka] >= bound for kafka, bound in row.at_least.items() if kafka in ratios]
    held += [ratios[kafka] <= bound for kafka, bound in row.at_most.items() if kafka in ratios]
    if row.limit is not None and semel is not None:
        held.append(semel <= row.limit)
    if row.floor is not None and semel is not None:
        held.append(semel >= row.floor)
    if not all(held):
        return "**missed**"
    if len(held) < len(row.at_least) + len(row.at_most):
        return "not compared"
    return "met" if held else ""


def _number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"
