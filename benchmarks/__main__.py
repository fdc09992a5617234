"""Runs TextLab and each peer in turn, and prints the rows of docs/benchmarks.md."""

import argparse

from benchmarks import comparisons, everyday, kills, plot, serving

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        comparisons.shipped,
        comparisons.linear,
        comparisons.tutorial,
        comparisons.epoch,
        comparisons.step,
        comparisons.training_memory,
        serving.latency,
        serving.launch,
        serving.server_memory,
        serving.load,
        kills.kills,
        kills.search_kills,
        everyday.everyday,
        everyday.schemes,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(BENCHMARKS)}")
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark called {min(unknown)}")
    print("| Work | Peer | TextLab | Ratio |\n|---|---|---|--:|")
    for name in names:
        BENCHMARKS[name]()
    plot.draw()
