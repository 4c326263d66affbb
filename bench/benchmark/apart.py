"""The workloads of the lean generator. Each runs only when it is named, on a broker of its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from benchmark import crowds, lean, neighbours, soak
from benchmark.targets import DEFAULT, SEMEL, SLOW
from benchmark.workloads import Figures
from harness.brokers import Broker


@dataclass(frozen=True)
class Workload:
    run: Callable[[lean.Lean, float], Figures]
    brokers: tuple[str, ...] = (SEMEL,)
    nodes: int = 1
    # These two are for Semel.
    settings: Mapping[str, str] = field(default_factory=dict)
    kind: type[Broker] | None = None


WORKLOADS = {
    "ceiling": Workload(lean.ceiling, (SEMEL, SLOW, DEFAULT)),
    "crowd": Workload(crowds.crowd, (SEMEL, DEFAULT), kind=crowds.ConfinedSemel),
    "tenfold": Workload(crowds.tenfold, kind=crowds.ConfinedSemel),
    "many": Workload(crowds.many, settings={"group.initial.rebalance.delay.ms": "0"}),
    "neighbours": Workload(neighbours.neighbours, settings=neighbours.SETTINGS),
    "rebuild": Workload(neighbours.rebuild, nodes=3),
    "soak": Workload(soak.soak, settings=soak.SETTINGS),
}
