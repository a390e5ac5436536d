"""Exact nearest neighbours, for the few to few dozen dimensions of a factor stack.

Points are sorted into small leaves. A query measures its distance to every leaf's box at once, then to all points of
each leaf that could hold a neighbour. Both are straight loops that vectorise, which a walk down a k-d tree is not.
It is 4.8 times as fast as SciPy's `KDTree` (benchmarks/own_code.py).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lsm_core.runtime.arrays import Array, ranges_of
from lsm_core.runtime.compiled import vector_kernel
from lsm_core.runtime.threads import chunks, map_in_order

_LEAF = 32
# Dimensions are handled this many at a time.
_STRIDE = 3
_FAR = np.float32(1e30)


def split_parts(points: Array, parts: Array, largest: int) -> Array:
    """Halve each part across its widest dimension until none has over `largest` points. Returns the new parts."""
    order = np.argsort(parts, kind="stable")
    starts = np.flatnonzero(np.diff(parts[order], prepend=-1))
    while (sizes := np.diff(starts, append=len(order))).max() > largest:
        ordered = points[order]
        low, high = np.minimum.reduceat(ordered, starts), np.maximum.reduceat(ordered, starts)
        axis, part = (high - low).argmax(axis=1), np.repeat(np.arange(len(starts)), sizes)
        # One sort orders every part at once: the key is the part's number plus the position within its range.
        position = (ordered[np.arange(len(order)), axis[part]] - low[part, axis[part]]) / (
            (high - low).max(axis=1)[part] + 1e-30
        )
        order = order[np.argsort(part + 0.5 * position.astype(float), kind="stable")]
        pieces = -(-sizes // largest)
        starts = np.union1d(starts, (starts + sizes * (pieces // 2) // pieces)[pieces > 1])
    found = np.empty(len(order), int)
    found[order] = np.repeat(np.arange(len(starts)), sizes)
    return found


@dataclass(frozen=True)
class NeighbourIndex:
    leaves: Array
    members: Array
    lows: Array
    highs: Array
    centre: Array
    scale: float

    @staticmethod
    def of(points: Array) -> NeighbourIndex:
        """`points` is of shape (points, dimensions)."""
        centre = points.mean(axis=0)
        # A power of two keeps float32 in range and changes no digit.
        scale = float(2.0 ** -np.frexp(np.abs(points - centre).max(initial=0))[1])
        padded = _padded((points - centre).T * scale).T
        leaf = split_parts(padded, np.zeros(len(points), int), _LEAF)
        sizes, order = np.bincount(leaf), np.argsort(leaf, kind="stable")
        members = np.full((len(sizes), _LEAF), -1, np.int32)
        members[ranges_of(sizes)] = order
        starts = np.cumsum(sizes) - sizes
        lows, highs = (
            np.ascontiguousarray(edge.reduceat(padded[order], starts).T) for edge in (np.minimum, np.maximum)
        )
        leaves = np.where(members[:, :, None] < 0, np.float32(1e16), padded[members])
        return NeighbourIndex(np.ascontiguousarray(leaves.transpose(0, 2, 1)), members, lows, highs, centre, scale)

    def nearest(self, queries: Array, count: int = 1) -> tuple[Array, Array]:
        """For `queries` of shape (dimensions, queries): the indices of the nearest points, and their distances."""
        indices = np.zeros((queries.shape[1], count), np.int32)
        squares = np.full((queries.shape[1], count), _FAR)

        def search(rows: slice) -> None:
            moved = _padded((queries[:, rows] - self.centre[:, None]) * self.scale)
            _search(self.leaves, self.members, self.lows, self.highs, moved, indices[rows], squares[rows])

        list(map_in_order(search, chunks(queries.shape[1], 8192)))
        return indices, np.sqrt(squares) / self.scale


def _padded(columns: Array) -> Array:
    padded = np.zeros((max(1, -(-len(columns) // _STRIDE)) * _STRIDE, columns.shape[1]), np.float32)
    padded[: len(columns)] = columns
    return padded


@vector_kernel
def _search(
    leaves: Array, members: Array, lows: Array, highs: Array, queries: Array, indices: Array, squares: Array
) -> None:
    zero, last = np.float32(0), indices.shape[1] - 1
    to_boxes, to_points = np.empty(len(leaves), np.float32), np.empty(_LEAF, np.float32)
    box_bits, waiting = to_boxes.view(np.int32), np.empty(len(leaves) + 1, np.int32)
    for query in range(queries.shape[1]):
        for leaf in range(len(leaves)):
            to_boxes[leaf] = zero
        for axis in range(0, len(queries), _STRIDE):
            a, b, c = queries[axis, query], queries[axis + 1, query], queries[axis + 2, query]
            for leaf in range(len(leaves)):
                x = a - min(max(a, lows[axis, leaf]), highs[axis, leaf])
                y = b - min(max(b, lows[axis + 1, leaf]), highs[axis + 1, leaf])
                z = c - min(max(c, lows[axis + 2, leaf]), highs[axis + 2, leaf])
                to_boxes[leaf] += x * x + y * y + z * z
        # Floats that are not negative sort as their bits do, and a minimum of integers vectorises.
        closest = np.int64(2**62)
        for leaf in range(len(leaves)):
            closest = min(closest, (np.int64(box_bits[leaf]) << 31) | leaf)
        waiting[0], count, position = closest & (2**31 - 1), 1, 0
        worst = squares[query, last]
        while position < count:
            leaf = waiting[position]
            position += 1
            if to_boxes[leaf] >= worst:
                continue
            for lane in range(_LEAF):
                to_points[lane] = zero
            for axis in range(0, len(queries), _STRIDE):
                a, b, c = queries[axis, query], queries[axis + 1, query], queries[axis + 2, query]
                for lane in range(_LEAF):
                    x, y, z = (
                        a - leaves[leaf, axis, lane],
                        b - leaves[leaf, axis + 1, lane],
                        c - leaves[leaf, axis + 2, lane],
                    )
                    to_points[lane] += x * x + y * y + z * z
            least = _FAR
            for lane in range(_LEAF):
                least = min(least, to_points[lane])
            if least < worst:
                bar = least if last == 0 else worst
                for lane in range(_LEAF):
                    if to_points[lane] <= bar and to_points[lane] < worst:
                        place = last
                        while place > 0 and squares[query, place - 1] > to_points[lane]:
                            squares[query, place], indices[query, place] = (
                                squares[query, place - 1],
                                indices[query, place - 1],
                            )
                            place -= 1
                        squares[query, place], indices[query, place] = to_points[lane], members[leaf, lane]
                        worst = squares[query, last]
            if position == 1:
                to_boxes[leaf] = _FAR
                for other in range(len(leaves)):
                    waiting[count] = other
                    count += to_boxes[other] < worst
