"""Lattices as HTK Standard Lattice Format, and as a picture."""

from collections import defaultdict
from html import escape

from streamasr.search.lattice import Lattice
from streamasr.search.traceback import ORIGIN

TICK_SECONDS = 0.4
PIXELS_PER_SECOND, ROW_PIXELS, MARGIN = 325, 22, 40
FAINTEST = 0.01


def node_frames(lattice: Lattice) -> dict[int, int]:
    """Return each node's frame, in the order of the nodes: just after the latest word that leads to it."""
    frames = {ORIGIN: 0}
    for span, target, _ in lattice.edges:
        frames[target] = max(frames.get(target, 0), frames[span.source], span.last_frame + bool(span.word))
    return frames


def to_slf(lattice: Lattice, name: str, start: float, frame_seconds: float) -> str:
    """A path's `a` values add up to its whole score, in natural logs."""
    frames = node_frames(lattice)
    numbers = {node: number for number, node in enumerate(frames)}
    lines = ["VERSION=1.0", f"UTTERANCE={'_'.join(name.split())}", f"N={len(frames)} L={len(lattice.edges)}"]
    lines += [f"I={numbers[node]} t={start + frame * frame_seconds:.2f}" for node, frame in frames.items()]
    for number, (span, target, score) in enumerate(lattice.edges):
        score += lattice.score if target == lattice.end else 0
        word = "\\" * span.word.startswith("'") + span.word or "!NULL"
        lines.append(f"J={number} S={numbers[span.source]} E={numbers[target]} W={word} a={score:.4f}")
    return "\n".join([*lines, ""])


def to_svg(lattice: Lattice, scale: float, start: float, frame_seconds: float) -> str:
    """Time runs to the right. Each word is an arc with its posterior; likelier ones are lower and darker."""
    frames, arcs = node_frames(lattice), defaultdict[tuple[int, int, str], float](float)
    for (span, target, _), posterior in zip(lattice.edges, lattice.posteriors(scale), strict=True):
        arcs[frames[span.source], frames[target], span.word] += posterior
    rows, pixels = list[set[int]](), round(PIXELS_PER_SECOND * frame_seconds)
    shapes = []
    for (first, last, word), posterior in sorted(arcs.items(), key=lambda arc: -arc[1]):
        if word and posterior >= FAINTEST:
            covered = set(range(first, max(last, first + 1)))
            row = next((row for row, taken in enumerate(rows) if not taken & covered), len(rows))
            rows[row : row + 1] = [covered.union(*rows[row : row + 1])]
            left, right, top = first * pixels, last * pixels, -(row + 0.5) * ROW_PIXELS
            shapes.append(
                f'<g opacity="{0.4 + 0.6 * min(1, posterior):.2f}"><path fill="none" stroke="steelblue" '
                f'd="M{left} 0Q{left} {top} {left + 10} {top}H{right - 10}Q{right} {top} {right} 0"/>'
                f'<text x="{(left + right) / 2}" y="{top - 3}">{escape(word)} {posterior:.2f}</text></g>'
            )
    for frame in range(0, frames[lattice.end] + 1, round(TICK_SECONDS / frame_seconds)):
        shapes.append(f'<text x="{frame * pixels}" y="16">{start + frame * frame_seconds:.1f} s</text>')
    width, height = frames[lattice.end] * pixels + 2 * MARGIN, len(rows) * ROW_PIXELS + 2 * MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" '
        f'font-size="10" text-anchor="middle"><rect width="100%" height="100%" fill="white"/>'
        f'<g transform="translate({MARGIN} {height - MARGIN})">{"".join(shapes)}</g></svg>\n'
    )
