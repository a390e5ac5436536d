"""Mao et al.'s merging: edges are taken in order of structural equivalence, and merged while modularity rises."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from lsm_core.clustering.graph import Graph, numbered_in_order
from lsm_core.runtime.arrays import Array
from lsm_core.runtime.compiled import kernel

_MOST_RUNS = 20
_EMPTY = -1


def structural_equivalence(graph: Graph) -> Array:
    """For each edge, how much its ends differ in their ties to all other nodes (Burt's form). 0 is most alike."""
    squares = np.bincount(graph.first, graph.weights**2, graph.nodes) + np.bincount(
        graph.second, graph.weights**2, graph.nodes
    )
    shared = _row_products(graph.first, graph.second, *graph.adjacency(), np.zeros(graph.nodes))
    return np.asarray(
        np.sqrt(np.maximum(squares[graph.first] + squares[graph.second] - 2 * shared - 2 * graph.weights**2, 0))
    )


@dataclass(frozen=True)
class Merger:
    """A graph with its edges in merging order, ready to be merged at any resolution."""

    first: Array
    second: Array
    weights: Array
    degrees: Array

    @staticmethod
    def of(graph: Graph) -> Merger:
        rounded = np.rint(structural_equivalence(graph) * 1e6).astype(np.int64)
        order = np.sort(rounded << 32 | np.arange(len(rounded))) & (2**32 - 1)
        return Merger(graph.first[order], graph.second[order], graph.weights[order], graph.degrees)

    def labels(self, resolution: float = 1.0, stop_early: bool = False) -> Array:
        """With `stop_early`, the first merge that would lower modularity ends the walk, as the paper has it."""
        slots = 2 ** (2 * len(self.first) + 1).bit_length()
        parents = np.arange(len(self.degrees))
        price = resolution / (2 * self.weights.sum() or 1)
        table = np.full(slots, _EMPTY), np.empty(slots)
        _merge(self.first, self.second, self.weights, self.degrees.astype(float), price, stop_early, parents, *table)
        return numbered_in_order(parents)

    def labels_for(self, count: int, tolerance: float = 0.0, resolution: float | None = None) -> tuple[Array, float]:
        """The grouping nearest to `count` groups, and its resolution. Within the share `tolerance` is near enough."""
        if count >= len(self.degrees):
            return np.arange(len(self.degrees)), math.inf
        resolution = resolution or max(count / 8, 1)
        low, high = 0.0, math.inf
        tried: list[tuple[int, int, float, Array]] = []
        for run in range(_MOST_RUNS):
            labels = self.labels(resolution)
            found = int(labels.max()) + 1
            tried.append((abs(found - count), run, resolution, labels))
            if abs(found - count) <= tolerance * count:
                break
            low, high = (resolution, high) if found < count else (low, resolution)
            # The count grows about in proportion to the resolution. Where that guess leaves the bracket, halve it.
            resolution *= (count / found) ** (1.1 if low and high < math.inf else 1.1 + run)
            if not low < resolution < high or (run > 3 and low and high < math.inf):
                resolution = (
                    math.sqrt(low * high) if low and high < math.inf else max(2 * low, high / 2 if not low else 0)
                )
        _, _, resolution, labels = min(tried)
        return labels, resolution


@kernel
def _row_products(first: Array, second: Array, starts: Array, neighbours: Array, weights: Array, row: Array) -> Array:
    products = np.empty(len(first))
    spread = 0
    for edge in range(len(first)):
        if edge == 0 or first[edge] != spread:
            for position in range(starts[spread], starts[spread + 1]):
                row[neighbours[position]] = 0.0
            spread = first[edge]
            for position in range(starts[spread], starts[spread + 1]):
                row[neighbours[position]] = weights[position]
        product = 0.0
        for position in range(starts[second[edge]], starts[second[edge] + 1]):
            product += row[neighbours[position]] * weights[position]
        products[edge] = product
    return products


@kernel
def find_root(parents: Array, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def _home(keys: Array, key: int) -> int:
    return ((key * 6364136223846793005) >> 33) & (len(keys) - 1)


@kernel
def _slot(keys: Array, one: int, other: int) -> tuple[int, int]:
    """The slot that holds the pair of clusters, or the empty one where it would go; and the pair's key."""
    key = min(one, other) << 32 | max(one, other)
    slot = _home(keys, key)
    while keys[slot] != key and keys[slot] != _EMPTY:
        slot = (slot + 1) & (len(keys) - 1)
    return slot, key


@kernel
def _remove(keys: Array, ties: Array, hole: int) -> None:
    """Empty a slot, moving later entries back so that none is cut off from its home."""
    mask = len(keys) - 1
    slot = (hole + 1) & mask
    while keys[slot] != _EMPTY:
        if (slot - _home(keys, keys[slot])) & mask >= (slot - hole) & mask:
            keys[hole], ties[hole], hole = keys[slot], ties[slot], slot
        slot = (slot + 1) & mask
    keys[hole] = _EMPTY


@kernel
def _merge(
    first: Array, second: Array, weights: Array, totals: Array, price: float, stop_early: bool,
    parents: Array, keys: Array, ties: Array,
) -> None:  # fmt: skip
    """Union-find. A hash table holds the weight between each two clusters, and each cluster lists its neighbours."""
    heads, lengths = np.full(len(parents), -1, np.int32), np.zeros(len(parents), np.int32)
    following, targets = np.empty(2 * len(first), np.int32), np.empty(2 * len(first), np.int64)
    for edge in range(len(first)):
        slot, key = _slot(keys, first[edge], second[edge])
        keys[slot], ties[slot] = key, weights[edge]
        for link, node, other in ((2 * edge, first[edge], second[edge]), (2 * edge + 1, second[edge], first[edge])):
            targets[link], following[link], heads[node] = other, heads[node], link
            lengths[node] += 1
    merging = True
    while merging:
        merging = False
        for edge in range(len(first)):
            large, small = find_root(parents, first[edge]), find_root(parents, second[edge])
            if large == small:
                continue
            if ties[_slot(keys, large, small)[0]] <= price * totals[large] * totals[small] * (1 + 1e-12):
                if stop_early:
                    merging = False
                    break
                continue
            if lengths[large] < lengths[small]:
                large, small = small, large
            link = heads[small]
            while link >= 0:
                after, other = following[link], find_root(parents, targets[link])
                slot, key = _slot(keys, small, other)
                if keys[slot] == key:
                    weight = ties[slot]
                    _remove(keys, ties, slot)
                    slot, key = _slot(keys, large, other)
                    if keys[slot] == key:
                        ties[slot] += weight
                    elif other != large:
                        keys[slot], ties[slot] = key, weight
                        following[link], heads[large] = heads[large], link
                        lengths[large] += 1
                link = after
            parents[small], merging = large, True
            totals[large] += totals[small]
    for node in range(len(parents)):
        parents[node] = find_root(parents, node)
