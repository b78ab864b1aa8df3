"""Ties triphone states by decision trees (Young, Odell and Woodland 1994).

A user's phones may be any at all, so the questions are not phonetic classes but clusters found in the data.
"""

import numpy as np

from streamasr.training.baum_welch import Corpus, Counts

LEAST_FRAMES, LEAST_GAIN = 250, 500.0


def likelihood(moments: np.ndarray) -> np.ndarray:
    """Return the log likelihood of frames under their own Gaussian, less a constant.

    moments: their count, sums and sums of squares, along the last axis.
    """
    count, (sums, squares) = moments[..., :1] + 1e-9, np.split(moments[..., 1:], 2, axis=-1)
    return -0.5 * count[..., 0] * np.log(np.maximum(squares / count - np.square(sums / count), 1e-4)).sum(axis=-1)


def questions(moments: np.ndarray) -> np.ndarray:
    """Return (questions, phones) sets: each phone, and each cluster on the way to one of them all."""
    sets, clusters = list(np.eye(len(moments), dtype=bool)), list(range(len(moments)))
    while len(clusters) > 2:
        own = np.array([sets[cluster] for cluster in clusters]) @ moments
        loss = likelihood(own)[:, None] + likelihood(own) - likelihood(own[:, None] + own)
        np.fill_diagonal(loss, np.inf)
        pair = [clusters[index] for index in np.unravel_index(loss.argmin(), loss.shape)]
        clusters = [cluster for cluster in clusters if cluster not in pair] + [len(sets)]
        sets.append(sets[pair[0]] | sets[pair[1]])
    return np.array(sets)


def tie(corpus: Corpus, counts: Counts, contexts: np.ndarray, untied: np.ndarray) -> np.ndarray:
    """Return the (phones, left, right, states) units that refine `untied`, which ignores context.

    contexts: (states, 4) each one's phone, left and right neighbours, and place in its phone.
    """
    frames, phones = corpus.features[counts.frames].astype(float), len(untied)
    columns = np.ones(len(frames)), *frames.T, *np.square(frames).T
    moments = np.transpose([np.bincount(counts.states, counts.shares * column, len(contexts)) for column in columns])
    sets = questions((contexts[:, 0] == np.arange(phones)[:, None]) @ moments)
    grid = np.broadcast_arrays(sets[:, :, None], sets[:, None, :])
    asked, table, units = np.concatenate(grid), np.broadcast_to(untied, (phones,) * 3 + untied.shape[3:]).copy(), 1
    for phone, _, _, place in np.argwhere(untied > 0):
        rows = np.flatnonzero((contexts[:, 0] == phone) & (contexts[:, 3] == place))
        nodes = [np.ones((phones, phones), bool)]
        for node in nodes:
            inside = node[contexts[rows, 1], contexts[rows, 2]]
            whole = inside @ moments[rows]
            yes = (asked[:, contexts[rows, 1], contexts[rows, 2]] & inside) @ moments[rows]
            gain = likelihood(yes) + likelihood(whole - yes) - likelihood(whole)
            gain[np.minimum(yes[:, 0], whole[0] - yes[:, 0]) < LEAST_FRAMES] = 0
            if gain.max() > LEAST_GAIN:
                nodes += [node & asked[gain.argmax()], node & ~asked[gain.argmax()]]
            else:
                table[phone, node, place], units = units, units + 1
    return table
