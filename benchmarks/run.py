"""Reproduce the tables of doc/benchmarks.rst, on one thread."""

import argparse
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import accuracy
import cluster
import compare_classifier
import constraints
import costs
import dates
import deployment
import effects
import exploration
import large
import peers
import random_effects
import reading
import resources
import speed
import sweep
import uncertainty
from measure import fair_conditions

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in [
        accuracy.regression,
        accuracy.classification,
        sweep.sweep,
        sweep.sweep_development,
        accuracy.small_tables,
        large.large_tables,
        large.large_development,
        large.shapes,
        large.linear_truths,
        accuracy.frames,
        accuracy.hwang,
        dates.demand,
        dates.small_levels,
        dates.many_levels,
        random_effects.multilevel,
        random_effects.forecasts,
        random_effects.million_levels,
        compare_classifier.imbalanced,
        uncertainty.intervals,
        uncertainty.spread,
        uncertainty.losses,
        costs.costs,
        constraints.constraints,
        effects.effect_coverage,
        effects.effect_speed,
        effects.beside_mgcv,
        effects.additive,
        speed.three_terms,
        speed.defaults,
        speed.classes,
        speed.wide,
        speed.predict,
        resources.threads,
        resources.memory,
        resources.startup,
        resources.scaling,
        cluster.beyond_memory,
        exploration.groups,
        exploration.structures,
        exploration.significance,
        exploration.unmixing,
        exploration.indices,
        reading.coverage,
        reading.resampling,
        reading.displays,
        reading.reasons,
        reading.strangers,
        reading.chance,
        deployment.compiled,
        deployment.exporters,
    ]
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{name:16}{run.__doc__}" for name, run in BENCHMARKS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", help="benchmarks to run (default: all)")
    parser.add_argument("--skip", nargs="+", default=[], help="peers to leave out")
    parser.add_argument(
        "--save", type=Path, help="a folder for the tables, as NAME.txt"
    )
    args = parser.parse_args()
    if unknown := set(args.names) - set(BENCHMARKS):
        parser.error(f"unknown benchmarks {sorted(unknown)}; see --help")

    def choose(runners):
        return peers.installed({k: v for k, v in runners.items() if k not in args.skip})

    with fair_conditions():
        for name in args.names or BENCHMARKS:
            with redirect_stdout(StringIO()) as printed:
                BENCHMARKS[name](choose)
            print(printed.getvalue(), flush=True)
            if args.save:
                (args.save / f"{name}.txt").write_text(printed.getvalue())


if __name__ == "__main__":
    main()
