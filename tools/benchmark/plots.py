"""The pictures in the docs."""

from contextlib import contextmanager

from matplotlib.figure import Figure


@contextmanager
def plot(options, name, rows=1):
    figure = Figure((7, 1.6 + 1.8 * rows), dpi=90, layout="constrained")
    yield figure.subplots(rows, sharex=True)
    options.plots.mkdir(parents=True, exist_ok=True)
    figure.savefig(options.plots / f"{name}.png")
