"""What `eval --plots` draws."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from streamasr.evaluation.report import confusion_matrix, group
from streamasr.evaluation.scoring import Outcome, count_errors
from streamasr.evaluation.statistics import confidence_interval
from streamasr.outputs import Outputs

CONFUSIONS, SPEAKERS = "confusions.png", "speakers.png"


def png(figure: Figure) -> bytes:
    figure.savefig(data := io.BytesIO(), format="png")
    return data.getvalue()


@rc_context({"text.parse_math": False})
def draw(outcomes: Sequence[Outcome], speakers: Sequence[str], folder: Path, outputs: Outputs) -> None:
    words, matrix = confusion_matrix(outcomes)
    figure = Figure((4 + len(words) / 5, 3 + len(words) / 5), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.imshow(np.where(matrix, matrix, np.nan), "viridis_r", "log", vmin=1), label="times")
    axes.set_xticks(range(len(words)), words, rotation=90)
    axes.set_yticks(range(len(words)), words)
    axes.set(xlabel="heard", ylabel="said")
    outputs.write(folder / CONFUSIONS, png(figure))

    groups = group(outcomes, speakers)
    rates = np.array([count_errors(own).percent for own in groups.values()])
    bounds = np.transpose([confidence_interval(own) for own in groups.values()])
    figure = Figure((6, 1.5 + len(groups) / 4), layout="constrained")
    axes = figure.subplots()
    axes.barh([name or "all" for name in groups], rates, xerr=abs(bounds - rates))
    axes.set(xlabel="WER in percent, with its 95% interval")
    outputs.write(folder / SPEAKERS, png(figure))
