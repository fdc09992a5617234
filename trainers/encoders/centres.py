"""Where a table's texts lie among an encoder's vectors, for telling a text that lies elsewhere."""

import numpy as np

MOST_CENTRES = 512
FEWEST_ROWS = 3  # behind a centre, so that none gives a row away
_MOST_ROWS, _ROUNDS = 16_000, 4


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def centres_of(vectors: np.ndarray) -> np.ndarray:
    """Spherical k-means. The centres have unit length."""
    points = unit(np.random.default_rng(0).permutation(vectors)[:_MOST_ROWS])
    centres = points[: np.clip(len(points) // (2 * FEWEST_ROWS), 1, MOST_CENTRES)]
    for _ in range(_ROUNDS):
        nearest, sums = (points @ centres.T).argmax(1), np.zeros_like(centres)
        np.add.at(sums, nearest, points)
        sizes = np.bincount(nearest, minlength=len(centres))
        centres = unit(sums[sizes >= min(FEWEST_ROWS, len(points))])
    return centres
