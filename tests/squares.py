"""Magic squares, checked in plain Python."""

import numpy as np


def line_errors(square):
    """How far the rows, the columns and the diagonals are from the magic sum."""
    rows = np.asarray(square).tolist()
    n = len(rows)
    diagonals = [[rows[i][i] for i in range(n)], [rows[i][-1 - i] for i in range(n)]]
    groups = (rows, zip(*rows, strict=True), diagonals)
    return [[sum(line) - n * (n * n + 1) // 2 for line in lines] for lines in groups]


def cost(square, diagonal_weight=2):
    rows, columns, diagonals = (sum(e * e for e in errors) for errors in line_errors(square))
    return rows + columns + diagonal_weight * diagonals


def is_magic(square):
    return sorted(np.ravel(square)) == list(range(1, np.size(square) + 1)) and cost(square) == 0


def shuffled(order, seed=0):
    return np.random.default_rng(seed).permutation(order**2).reshape(order, order) + 1
