"""Runs Semel and Kafka in turn, alone or as clusters, and compares them."""

import argparse
import contextlib
import functools
import json
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path

from benchmark import apart, dedup, meter, report, trials
from benchmark.chart import chart
from benchmark.generator import Generator, LoadError
from benchmark.lean import Lean
from benchmark.syncs import SlowSemel, TracedSemel
from benchmark.targets import DEFAULT, SEMEL, SLOW, SYNCING, TITLES
from benchmark.workloads import KAFKA_SIZES, SIZES, WORKLOADS, Figures, Sizes, syncs_per_transaction
from harness.brokers import Broker, BrokerError, Kafka, Semel
from harness.build import OUTPUT
from harness.cli import setting, unwind_on_sigterm
from harness.cluster import Cluster
from harness.keys import KeyStore, secure_listener

SEMELS: dict[str, type[Broker]] = {SEMEL: Semel, SLOW: SlowSemel}
KAFKA_SETTINGS = {DEFAULT: {}, SYNCING: {"log.flush.interval.messages": "1"}}
CLUSTER_WORKLOADS = [*WORKLOADS, "failover", *trials.APART]
ALL_WORKLOADS = [*CLUSTER_WORKLOADS, *dedup.WORKLOADS, *apart.WORKLOADS]
SCRAPES = 20


def some_of(known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.split(",") if text else []
        if unknown := set(names) - set(known):
            raise argparse.ArgumentTypeError(f"{min(unknown)} is not one of {', '.join(known)}")
        return names

    return parse


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    add("--nodes", type=int, choices=SIZES, default=1, help="of each broker, and replicas")
    add("--brokers", type=some_of(TITLES), help=f"some of {','.join(TITLES)}")
    add(
        "--workloads",
        type=some_of(ALL_WORKLOADS),
        help=f"some of {','.join(ALL_WORKLOADS)}; start and memory are always measured",
    )
    add("--scale", type=float, default=1.0, help="multiplies sizes; below 1 the JVMs stay cold")
    add("--repeat", type=int, default=1, help="runs of each broker; the table shows medians")
    add("--json", type=Path, metavar="FILE", help="save every run's figures")
    add("--reuse", type=Path, metavar="FILE", help="run Semel only; take Kafka from this --json")
    add("--chart", type=Path, metavar="FILE", help="draw the ratios to Kafka's defaults, as SVG")
    add("--dir", type=Path, default=OUTPUT, help="where brokers keep their data while they run")
    add("--set", type=setting, action="append", default=[], metavar="NAME=VALUE", help="for Semel")
    add("--tls", action="store_true", help="clients use TLS; implies --workloads bulk")
    options = parser.parse_args()
    if options.tls:
        if options.workloads not in (None, ["bulk"]):
            parser.error("--tls measures the workload bulk only")
        options.workloads = ["bulk"]
    if options.scale <= 0 or options.repeat < 1:
        parser.error("--scale and --repeat must be positive")
    possible = list(WORKLOADS) if options.nodes == 1 else CLUSTER_WORKLOADS
    if options.workloads is None:
        options.workloads = [name for name in possible if name != "scale"]
    needs = dict.fromkeys(set(CLUSTER_WORKLOADS) - set(WORKLOADS), 3)
    needs |= dict.fromkeys(dedup.WORKLOADS, 1)
    needs |= {name: workload.nodes for name, workload in apart.WORKLOADS.items()}
    for name in options.workloads:
        if needs.get(name, options.nodes) != options.nodes:
            parser.error(f"{name} needs --nodes {needs[name]}")
    if options.brokers is None:
        kafkas = [DEFAULT, SYNCING] if options.nodes == 1 and not options.tls else [DEFAULT]
        options.brokers = [SEMEL] if options.reuse else [SEMEL, *kafkas]
    return options


def saved_runs(options: argparse.Namespace) -> dict[str, list[Figures]]:
    if not options.reuse:
        return {}
    saved = json.loads(options.reuse.read_text())
    if saved.get("nodes", 1) != options.nodes:
        sys.exit(f"{options.reuse} was not measured with --nodes {options.nodes}")
    if saved.get("tls", False) != options.tls:
        sys.exit(f"{options.reuse} and this run differ in --tls")
    if saved["scale"] != options.scale:
        print(f"warning: {options.reuse} was measured at scale {saved['scale']}", file=sys.stderr)
    return {name: runs for name, runs in saved["runs"].items() if name not in options.brokers}


@contextlib.contextmanager
def fresh_cluster(
    kind: type[Broker], settings: Mapping[str, str], options: argparse.Namespace
) -> Iterator[Cluster]:
    with (
        tempfile.TemporaryDirectory(prefix="bench-", dir=options.dir) as directory,
        Cluster(kind, Path(directory), settings, options.nodes) as cluster,
    ):
        yield cluster


@contextlib.contextmanager
def fresh_semel(settings: Mapping[str, str], options: argparse.Namespace) -> Iterator[Generator]:
    with fresh_cluster(Semel, settings, options) as cluster:
        cluster.start()
        with Generator(cluster) as generator:
            yield generator


def measure(name: str, options: argparse.Namespace, keys: KeyStore | None) -> Figures:
    def wanted(workloads: Collection[str]) -> Iterator[str]:
        for workload in options.workloads:
            if workload in workloads:
                print(f"{name}: {workload}", file=sys.stderr)
                yield workload

    sizes = (SIZES if name in SEMELS else KAFKA_SIZES)[options.nodes].times(options.scale)
    kind, settings = SEMELS.get(name, Kafka), KAFKA_SETTINGS.get(name, dict(options.set))
    tls = None
    if keys:
        settings = settings | keys.as_own | secure_listener("SSL")
        tls = {"security.protocol": "SSL"} | keys.as_trusted
    with fresh_cluster(kind, settings, options) as cluster:
        figures = {"start.ms": 1000 * cluster.start()}
        meter.settle(cluster.pids)
        figures["memory.idle_mib"] = sum(map(meter.resident_mib, cluster.pids))
        if set(options.workloads) & {*WORKLOADS, "failover"}:
            with Generator(cluster, tls=tls) as generator:
                for workload in wanted(WORKLOADS):
                    figures |= WORKLOADS[workload](generator, sizes)
                    figures["memory.peak_mib"] = sum(map(meter.peak_resident_mib, cluster.pids))
                if name == SEMEL:
                    figures["metrics.scrape_ms"] = scrape_ms(cluster.nodes[1])
                # Last, since it leaves a node dead.
                if any(wanted(["failover"])):
                    figures |= trials.failover(generator)
    for workload in wanted([each for each, it in apart.WORKLOADS.items() if name in it.brokers]):
        plan = apart.WORKLOADS[workload]
        its_kind = plan.kind if plan.kind and name == SEMEL else kind
        its_settings = {**plan.settings, **settings} if name in SEMELS else settings
        with fresh_cluster(its_kind, its_settings, options) as cluster:
            cluster.start()
            with Lean(cluster) as lean:
                figures |= plan.run(lean, options.scale)
    if name != SEMEL:
        return figures
    for trial in wanted(trials.APART):
        with fresh_semel(settings, options) as generator:
            figures |= trials.APART[trial](generator, sizes)
    fresh = functools.partial(fresh_semel, {**dedup.SETTINGS, **settings}, options)
    for workload in wanted(dedup.WORKLOADS):
        figures |= dedup.WORKLOADS[workload](fresh, options.scale)
    if options.nodes == 1 and "transactions" in options.workloads:
        figures |= count_syncs(sizes, options)
    return figures


def scrape_ms(node: Broker) -> float:
    assert isinstance(node, Semel)
    [before] = meter.settle([node.process.pid])
    for _ in range(SCRAPES):
        node.metrics()
    return 1000 * (meter.cpu_seconds(node.process.pid) - before) / SCRAPES


def count_syncs(sizes: Sizes, options: argparse.Namespace) -> Figures:
    """On a broker of its own, since tracing would disturb the timed rounds."""
    with fresh_cluster(TracedSemel, dict(options.set), options) as cluster:
        cluster.start()
        traced = cluster.nodes[1]
        assert isinstance(traced, TracedSemel)
        with Generator(cluster, traced.syncs) as generator:
            return syncs_per_transaction(generator, sizes)


def main() -> None:
    options = parse_options()
    unwind_on_sigterm()
    options.dir.mkdir(parents=True, exist_ok=True)
    runs = saved_runs(options)
    keys = KeyStore(options.dir / "bench.p12") if options.tls else None
    if keys:
        keys.path.unlink(missing_ok=True)
        keys.create()
    # Brokers take turns, so that a drift in the machine's speed falls on all of them.
    for name in options.brokers * options.repeat:
        runs.setdefault(name, []).append(measure(name, options, keys))
        if options.json:
            saved = {
                "nodes": options.nodes,
                "scale": options.scale,
                "tls": options.tls,
                "runs": runs,
            }
            options.json.write_text(json.dumps(saved, indent=2))
    if options.chart:
        options.chart.write_text(chart(runs))
    print(report.table(runs, options.nodes, tls=options.tls))


if __name__ == "__main__":
    try:
        main()
    except (BrokerError, LoadError) as error:
        sys.exit(str(error))
