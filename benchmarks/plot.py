"""Accuracy against training time. Each comparison notes its points, so that a part can be run again."""

import json

from matplotlib.figure import Figure

from benchmarks.measuring import ROOT

POINTS = ROOT / "benchmarks" / "points.json"


def remember(name: str, seconds: float, accuracy: float, is_ours: bool) -> None:
    points = json.loads(POINTS.read_text()) if POINTS.exists() else {}
    points[name] = {"seconds": round(seconds, 1), "accuracy": round(accuracy, 4), "ours": is_ours}
    POINTS.write_text(json.dumps(points, indent=1) + "\n")


def draw() -> None:
    figure = Figure((7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, point in json.loads(POINTS.read_text()).items():
        place, colour = (point["seconds"], 100 * point["accuracy"]), "#4f46e5" if point["ours"] else "#64748b"
        axes.plot(*place, "o" if point["ours"] else "s", color=colour)
        axes.annotate(name, place, (6, 0), textcoords="offset points", va="center", color=colour, fontsize=9)
    axes.set(xscale="log", xlabel="Seconds of training on two cores", ylabel="IMDB test accuracy, %")
    axes.set_title("TextLab (circles) and its peers (squares)", loc="left", fontsize=11)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.17, 0.1)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(ROOT / "docs" / "images" / "accuracy-and-time.png", dpi=110)
