"""Average-linkage clustering of signatures, which takes new faces without starting again."""

from collections.abc import Iterator

import numpy as np
import scipy

from volterrafaces.core.types import Floats, Ints
from volterrafaces.sorting.signatures import as_query, likeness

# New faces a step, and the groups that each is tried with in a round. They bound a round's memory.
_STEP = 1000
_NEIGHBOURS = 2


class Grouping:
    """Faces (n,) in groups. Each label is an arbitrary number, and a merged group keeps the lowest."""

    def __init__(self, signatures: Floats, labels: Ints) -> None:
        self.signatures = signatures.astype(np.float32)
        self._names, self._owners = np.unique(labels, return_inverse=True)
        self._sizes = np.bincount(self._owners)
        self._totals = _sums(self.signatures, self._owners)

    @property
    def labels(self) -> Ints:
        return self._names[self._owners]

    def place(self, new: Ints, threshold: float) -> Iterator[Ints]:
        """Merge the faces at the rows `new`, which are each alone, into groups. Yields each step's rows.

        Two groups merge only if the mean likeness between their faces reaches `threshold`, so one face that
        is like two people does not join them.
        """
        placed = self._sizes > 0
        placed[self._owners[new]] = False
        for start in range(0, len(new), _STEP):
            rows = new[start : start + _STEP]
            changed = self._owners[rows]
            placed[changed] = True
            while len(changed):
                among = np.flatnonzero(placed & (self._sizes > 0))
                changed = self._merge(self._linked(changed, among, threshold), threshold)
            yield rows

    def groups(self) -> list[Ints]:
        """Each group's rows, the most typical face first. The largest group is first, then the oldest."""
        owners = self._owners
        typical = np.einsum("nd,nd->n", as_query(self.signatures), self._totals[owners])
        order = np.lexsort((-typical, owners, -self._sizes[owners]))
        return np.split(order, np.flatnonzero(np.diff(owners[order])) + 1) if len(order) else []

    def _means(self, groups: Ints) -> Floats:
        return np.divide(self._totals[groups], self._sizes[groups, None], dtype=np.float32)

    def _linked(self, changed: Ints, among: Ints, threshold: float) -> Ints:
        """Those of `changed` that are alike enough to one of their nearest groups, with those groups."""
        queries, means = as_query(self._means(changed)), self._means(among)
        nearest = _highest_products(queries, means, min(1 + _NEIGHBOURS, len(among)))
        alike = np.einsum("md,mkd->mk", queries, means[nearest]) >= threshold
        alike &= among[nearest] != changed[:, None]
        return np.union1d(changed[alike.any(axis=1)], among[nearest[alike]])

    def _merge(self, groups: Ints, threshold: float) -> Ints:
        """Returns what is left of `groups`, or nothing if none merged."""
        if not len(groups):
            return groups
        means = self._means(groups)
        distances = scipy.spatial.distance.squareform(np.maximum(1 - likeness(means, means), 0), checks=False)
        # SciPy would weigh one face as much as a group of a thousand. Complete linkage is safe under any
        # weights, and the next round goes on from the true means.
        tree = scipy.cluster.hierarchy.linkage(distances, "complete")
        clusters = scipy.cluster.hierarchy.fcluster(tree, 1 - threshold, "distance") - 1
        kept = groups[np.unique(clusters, return_index=True)[1]]
        totals, sizes = _sums(self._totals[groups], clusters), np.bincount(clusters, self._sizes[groups])
        self._sizes[groups] = 0
        self._totals[kept], self._sizes[kept] = totals, sizes
        successors = np.arange(len(self._sizes))
        successors[groups] = kept[clusters]
        self._owners = successors[self._owners]
        return kept if len(kept) < len(groups) else kept[:0]


def _sums(rows: Floats, owners: Ints) -> Floats:
    count = len(owners)
    shape = owners.max(initial=-1) + 1, count
    return scipy.sparse.csr_array((np.ones(count, np.float32), (owners, np.arange(count))), shape) @ rows


def _highest_products(queries: Floats, rows: Floats, count: int) -> Ints:
    from sklearn.neighbors import NearestNeighbors

    # One more coordinate brings all rows to one length, so that the nearest have the highest products.
    squares = np.einsum("nd,nd->n", rows, rows)
    search = NearestNeighbors(algorithm="brute").fit(
        np.column_stack([rows, np.sqrt(squares.max() - squares)])
    )
    return search.kneighbors(np.pad(queries, ((0, 0), (0, 1))), count, return_distance=False)
