"""TwoStep's first step: one pass through a CF tree reduces the records to at most 512 sub-clusters."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lsm_core.clustering.summaries import Layout, distances, merged_cost, own_cost
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.compiled import kernel

BRANCHES = 8
LEVELS = 3
MOST_SUBCLUSTERS = BRANCHES**LEVELS
# A node has one spare slot, which it fills just before it splits.
_SLOTS = BRANCHES + 1
_MOST_NODES = 2 * (BRANCHES**2 + BRANCHES + 2)
_ROOT, _HEIGHT, _NODES = range(3)


class _Tree(NamedTuple):
    """Entry `slot` of node `node` is row `node * _SLOTS + slot`. A leaf's entries have the child -1."""

    summaries: Array
    costs: Array
    children: Array
    sizes: Array
    state: Array


def precluster(records: Array, layout: Layout, threshold: float = 0.0) -> Array:
    """The leaf entries after inserting the summaries in order. A tree that grows too deep is rebuilt coarser."""
    tree, position = _empty_tree(records.shape[1]), 0
    while position < len(records):
        position = _insert(tree, records, position, threshold, layout)
        while tree.state[_HEIGHT] > LEVELS:
            leaves = _leaves(tree)
            gaps = [
                distances(leaf, leaf, layout)[np.triu_indices(len(leaf), 1)].min() for leaf in leaves if len(leaf) > 1
            ]
            threshold = max(2 * threshold, float(np.median(gaps)), 1e-6)
            rebuilt, entries = _empty_tree(records.shape[1]), np.vstack(leaves)
            if _insert(rebuilt, entries, 0, threshold, layout) == len(entries):
                tree = rebuilt
    return np.vstack(_leaves(tree))


def _empty_tree(width: int) -> _Tree:
    rows = _MOST_NODES * _SLOTS
    return _Tree(
        np.zeros((rows, width)), np.zeros(rows), np.full(rows, -1), np.zeros(_MOST_NODES, int), np.array([0, 1, 1])
    )


def _leaves(tree: _Tree) -> list[Array]:
    nodes = [node for node in range(tree.state[_NODES]) if tree.children[node * _SLOTS] < 0]
    return [tree.summaries[node * _SLOTS : node * _SLOTS + tree.sizes[node]] for node in nodes]


@kernel
def _add_to(tree: _Tree, row: int, source: Array, source_row: int, layout: Layout) -> None:
    for column in range(source.shape[1]):
        tree.summaries[row, column] += source[source_row, column]
    tree.costs[row] = own_cost(tree.summaries, row, layout)


@kernel
def _open_entry(tree: _Tree, node: int, child: int) -> int:
    row = node * _SLOTS + tree.sizes[node]
    tree.sizes[node] += 1
    tree.children[row] = child
    tree.summaries[row] = 0.0
    return int(row)


@kernel
def _insert(tree: _Tree, records: Array, start: int, threshold: float, layout: Layout) -> int:
    """Insert from `start` until the records end or the tree is too deep. Returns the next position."""
    path = np.empty(LEVELS, np.int64)
    for record in range(start, len(records)):
        cost, node = own_cost(records, record, layout), tree.state[_ROOT]
        for level in range(tree.state[_HEIGHT]):
            closest, least = -1, np.inf
            for row in range(node * _SLOTS, node * _SLOTS + tree.sizes[node]):
                distance = merged_cost(tree.summaries, row, records, record, layout) - tree.costs[row] - cost
                if distance < least:
                    closest, least = row, distance
            if level == tree.state[_HEIGHT] - 1 and least > threshold + 1e-9:
                closest = _open_entry(tree, node, tree.children[node * _SLOTS])
            _add_to(tree, closest, records, record, layout)
            path[level], node = closest, tree.children[closest]
        for level in range(tree.state[_HEIGHT] - 1, -1, -1):
            node = path[level] // _SLOTS
            if tree.sizes[node] <= BRANCHES:
                break
            if level == 0:
                tree.state[_ROOT] = tree.state[_NODES]
                tree.state[_NODES] += 1
                tree.state[_HEIGHT] += 1
            _split(tree, node, path[level - 1] if level else _open_entry(tree, tree.state[_ROOT], node), layout)
        if tree.state[_HEIGHT] > LEVELS:
            return record + 1
    return len(records)


@kernel
def _split(tree: _Tree, node: int, parent_row: int, layout: Layout) -> None:
    """The two farthest entries found two nodes, and each other entry joins the nearer."""
    entries = tree.summaries[node * _SLOTS : (node + 1) * _SLOTS].copy()
    children = tree.children[node * _SLOTS : (node + 1) * _SLOTS].copy()
    apart = distances(entries, entries, layout)
    first, second = 0, 1
    for one in range(_SLOTS):
        for other in range(one + 1, _SLOTS):
            if apart[one, other] > apart[first, second]:
                first, second = one, other
    sibling = tree.state[_NODES]
    tree.state[_NODES] += 1
    sibling_row = _open_entry(tree, parent_row // _SLOTS, sibling)
    tree.sizes[node] = 0
    tree.summaries[parent_row] = 0.0
    for slot in range(_SLOTS):
        moves = slot == second or (slot != first and apart[slot, second] < apart[slot, first])
        _add_to(tree, _open_entry(tree, sibling if moves else node, children[slot]), entries, slot, layout)
        _add_to(tree, sibling_row if moves else parent_row, entries, slot, layout)
