"""Scores cells with fitted trees, in a compiled kernel.

A set of a tile's cells is a row of bits, so one pass over a tree's nodes sends all of the tile to its leaves. With
the leaves numbered from left to right, `beyond[k]` is the cells that end in leaf `k` or later. A node whose leaves are
`first` up to `end`, with `middle` the first on its right, gives `beyond[middle] = beyond[end] | beyond[first] & above`.
From one leaf to the next a Gray code changes in one bit, so each node flips one bit of the code of those cells' leaf.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lsm_core.runtime.arrays import Array
from lsm_core.runtime.compiled import kernel
from lsm_core.runtime.progress import check_cancelled
from lsm_core.runtime.threads import chunks

_WORD_BITS = 16
_TILE = 2048


@dataclass(frozen=True)
class Trees:
    """The sum of some trees. A row of `nodes` holds its place in `thresholds`, first, middle, end and the flipped bit.

    `thresholds` rise within each column, and end there with infinity. `values` has a row for each tree, by Gray code.
    """

    thresholds: Array
    column_starts: Array
    nodes: Array
    tree_starts: Array
    values: Array
    depth: int

    @staticmethod
    def of(fitted: Iterable[Any], times: float) -> Trees:
        """Each is one of ours, or a `tree_` of scikit-learn. A leaf's value is its last."""
        trees = list(fitted)
        values = np.zeros((len(trees), 2 ** int(max(tree.n_leaves for tree in trees)).bit_length()))
        spans, columns, exact = [], [], []
        for tree, by_code in zip(trees, values, strict=True):
            span, inner = _leaf_spans(tree.children_left, tree.children_right), tree.feature >= 0
            assert (tree.children_left[inner] == np.flatnonzero(inner) + 1).all(), "The nodes must be depth first."
            leaves = span[~inner, 0]
            by_code[leaves ^ leaves >> 1] = tree.value[~inner, 0, -1] * times
            spans.append(span[inner])
            columns.append(tree.feature[inner])
            exact.append(tree.threshold[inner])
        count = trees[0].n_features
        cuts, places = np.unique(
            np.concatenate([*columns, np.arange(count)]) + _imaginary(np.concatenate([*exact, np.full(count, np.inf)])),
            return_inverse=True,
        )
        # The largest float32 that is not above the threshold parts float32 values just as the threshold does.
        rounded = cuts.imag.astype(np.float32)
        _, split, *kept = np.vstack(spans).T
        return Trees(
            np.where(rounded > cuts.imag, np.nextafter(rounded, np.float32(-np.inf)), rounded),
            np.searchsorted(cuts.real, np.arange(count + 1)),
            np.column_stack([places[:-count], *kept, np.log2(split & -split)]).astype(np.uint32),
            np.cumsum([0, *map(len, spans)]),
            values,
            max(tree.max_depth for tree in trees),
        )

    def __call__(self, design: Array) -> Array:
        totals, words = np.zeros(design.shape[1]), _TILE // 64
        above = np.empty(((np.diff(self.column_starts).clip(max=_TILE) + 1).sum(), words), np.uint64)
        rows, beyond = np.empty(len(self.thresholds), np.uint32), np.zeros((self.depth + 3, words), np.uint64)
        for cells in chunks(len(totals), _TILE):
            check_cancelled()
            tile = np.ascontiguousarray(design[:, cells], np.float32)
            _mark_above(tile, self.thresholds, self.column_starts, rows, above)
            _add_trees(self.nodes, self.tree_starts, self.values, rows, above, beyond, totals[cells])
        return totals


def _imaginary(values: Array) -> Array:
    """Complex numbers sort by their real part and then by this. Multiplying infinity by 1j would give NaN."""
    numbers = np.zeros(len(values), complex)
    numbers.imag = values
    return numbers


@kernel
def _leaf_spans(left: Array, right: Array) -> Array:
    """For each node: its first leaf, the first on its right, and where `beyond` is kept for its first, middle and end.

    A place serves again once a node's branches are done, so that all fit in the processor's cache. Places 0 and 1 hold
    all cells and none.
    """
    leaves, spans = np.ones(len(left), np.int64), np.zeros((len(left), 5), np.int64)
    for node in range(len(left) - 1, -1, -1):
        if left[node] >= 0:
            leaves[node] = leaves[left[node]] + leaves[right[node]]
    spans[0, 3], spans[0, 4] = 2, 1
    for node in range(len(left)):
        if left[node] >= 0:
            leaf, _, first, middle, end = spans[node]
            spans[node, 1] = leaf + leaves[left[node]]
            for column, value in enumerate((leaf, 0, first, middle + 1, middle)):
                spans[left[node], column] = value
            for column, value in enumerate((spans[node, 1], 0, middle, middle + 1, end)):
                spans[right[node], column] = value
    return spans


@kernel
def _mark_above(tile: Array, thresholds: Array, column_starts: Array, rows: Array, above: Array) -> None:
    """Make `above[rows[place]]` the cells above each threshold. Thresholds with no cell between them share a row."""
    size, words = tile.shape[1], above.view(np.uint16)
    reached, row = np.empty(size, np.uint32), 0
    for column in range(len(tile)):
        start, stop, values = column_starts[column], column_starts[column + 1], tile[column]
        # The searches advance in step, so that the processor overlaps them and has no branch to guess.
        reached[:] = start
        span = stop - start
        while span > 1:
            half = np.uint32(span // 2)
            for cell in range(size):
                reached[cell] += half * np.uint32(thresholds[np.uint32(reached[cell] + half - 1)] < values[cell])
            span -= span // 2
        rows[start:stop] = 0
        for cell in range(size):
            rows[reached[cell]] = 1
        first_row = row
        for place in range(np.uint64(start), np.uint64(stop)):
            row += rows[place]
            rows[place] = row
        above[first_row : row + 1] = 0
        for cell in range(size):
            words[rows[reached[cell]] - 1, cell % (_TILE // _WORD_BITS)] |= 1 << cell // (_TILE // _WORD_BITS)
        for lower in range(row - 2, first_row - 1, -1):
            into, higher = above[lower], above[lower + 1]
            for word in range(len(into)):
                into[word] |= higher[word]
        row += 1


@kernel
def _add_trees(
    nodes: Array, tree_starts: Array, values: Array, rows: Array, above: Array, beyond: Array, totals: Array
) -> None:
    planes, codes = np.empty((_WORD_BITS, above.shape[1]), np.uint64), np.empty(_TILE, np.uint16)
    words = planes.view(np.uint16)
    beyond[0] = ~np.uint64(0)
    for tree in range(len(values)):
        count, bits = tree_starts[tree + 1] - tree_starts[tree], 0
        while count >> bits:
            bits += 1
        planes[:bits] = 0
        for node in range(np.uint64(tree_starts[tree]), np.uint64(tree_starts[tree + 1])):
            row, first, middle, end = rows[nodes[node, 0]], nodes[node, 1], nodes[node, 2], nodes[node, 3]
            bit = nodes[node, 4]
            for word in range(above.shape[1]):
                beyond[middle, word] = beyond[end, word] | beyond[first, word] & above[row, word]
            for word in range(above.shape[1]):
                planes[bit, word] ^= beyond[middle, word]
        codes[:] = 0
        for shift in range(_WORD_BITS):
            some, mask = codes[shift * words.shape[1] :], np.uint16(1 << shift)
            for bit in range(bits):
                flag = np.uint16(1 << bit)
                for word in range(words.shape[1]):
                    some[word] |= flag if np.uint16(words[bit, word] & mask) else np.uint16(0)
        for cell in range(len(totals)):
            totals[cell] += values[tree, codes[cell]]
