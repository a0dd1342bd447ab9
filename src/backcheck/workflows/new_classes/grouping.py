"""Groups among unfamiliar points: hills of density that are tight, or far from the familiar."""

from collections.abc import Iterator

import numpy as np
from sklearn.neighbors import NearestNeighbors

from backcheck.parts import Floats, Ints

NO_GROUP = -1
NEIGHBOURS = 8  # just under the least group, so that its rows' neighbours are its own
MIN_GROUP = 10  # false alarms clump into smaller groups by chance
VALLEY = 5.0  # two hills are one unless the density between them falls by this factor
SLACK = 1.75  # how much further apart than familiar points a class's may lie
MOAT = 2.5  # a group stands alone when other points are this much further off than its own
REMOTE = 3.0  # in its own radii


def find_groups(
    unfamiliar: Floats, familiar: Floats, *, false_alarms: float, weight: float = 1.0
) -> Ints:
    """A group for each unfamiliar point, or `NO_GROUP`. Group 0 is the largest.

    `false_alarms` is how many of the unfamiliar points should be ordinary rows. `familiar` is a
    sample in random order, and each of its points stands for `weight` times as many rows of the
    batch: none, if it only shows where familiar rows lie.
    """
    groups = np.full(len(unfamiliar), NO_GROUP)
    if len(unfamiliar) < MIN_GROUP:
        return groups
    land = _Landscape(unfamiliar, familiar, weight)
    found = [hill for hill in land.hills(VALLEY, MOAT) if land.is_tight(hill, false_alarms)]
    taken = np.concatenate([np.empty(0, np.int64), *found])
    for island in land.hills(VALLEY**3, MOAT**2):
        if not np.isin(island, taken).any() and land.is_remote(island):
            found.append(island)
    for group, members in enumerate(sorted(found, key=len, reverse=True)):
        groups[members] = group
    return groups


class _Landscape:
    """A point's `reach` is the distance to its last neighbour, so it is short where it is dense."""

    def __init__(self, points: Floats, familiar: Floats, weight: float) -> None:
        self.points, self.familiar = points, familiar
        distances, self.nearest = _neighbours(points)
        self.reach, self.dimension = distances[:, -1], _dimension(distances)
        self.to_familiar = _reach_into(familiar, points, weight)
        self.spacing = _spacing(familiar, len(points))

    def hills(self, valley: float, foot: float) -> Iterator[Ints]:
        """Each hill's points, down to where their reach is `foot` times that near its top."""
        peaks = _peaks(self.reach, self.nearest, valley ** (1 / self.dimension))
        # A point with more familiar rows than unfamiliar ones around it is a known class's fringe.
        own = self.reach <= self.to_familiar
        for peak in np.flatnonzero(np.bincount(peaks) >= MIN_GROUP):
            top = max(float(np.quantile(self.reach[peaks == peak], 0.25)), self.spacing)
            members = np.flatnonzero((peaks == peak) & own & (self.reach <= foot * top))
            if len(members) >= MIN_GROUP:
                yield members

    def is_tight(self, members: Ints, false_alarms: float) -> bool:
        typical = float(np.median(self.reach[members]))
        adjoins_familiar = np.median(self.to_familiar[members]) < MOAT * typical
        if adjoins_familiar and len(members) < false_alarms / 2:
            return False
        # Enough noise is dense too. A class is as dense as all the unfamiliar points would be if
        # they were familiar, or else is tight for its own size and stands clear of the rest.
        if typical <= SLACK * self.spacing:
            return True
        return typical <= SLACK * _spacing(self.familiar, len(members)) and self._is_clear(members)

    def is_remote(self, members: Ints) -> bool:
        """Whether a group, however loose, is small beside its distance from the familiar rows."""
        centre = np.median(self.points[members], axis=0)
        radius = np.median(np.linalg.norm(self.points[members] - centre, axis=1))
        distance = np.quantile(np.linalg.norm(self.familiar - centre, axis=1), 0.05)
        return bool(distance >= REMOTE * radius) and self._is_clear(members)

    def _is_clear(self, members: Ints) -> bool:
        clearance = _clearance(self.points, members, self.reach)
        return bool(clearance >= MOAT * np.median(self.reach[members]))


def _neighbours(points: Floats) -> tuple[Floats, Ints]:
    search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(points) - 1))
    return search.fit(points).kneighbors()


def _spacing(familiar: Floats, size: int) -> float:
    """How far a familiar point typically is from its neighbours, among `size` of them."""
    draws = np.array_split(familiar[: 5 * size], max(min(5, len(familiar) // size), 1))
    distances = np.vstack([_neighbours(draw)[0] for draw in draws])
    crowding = min(len(familiar) / size, 1) ** (1 / _dimension(distances))
    return crowding * float(np.median(distances[:, -1]))


def _dimension(distances: Floats) -> float:
    """How many dimensions the points fill around each other (Levina and Bickel's estimate)."""
    apart = distances[distances[:, 0] > 0]
    growth = np.log(apart[:, -1:] / apart[:, :-1]).mean() if len(apart) else 1.0
    return 1 / float(np.clip(growth, 0.1, 1))


def _peaks(reach: Floats, nearest: Ints, valley: float) -> Ints:
    """Each point's peak. Points join their densest neighbour, densest first (as in ToMATo)."""
    parent = np.arange(len(reach))
    placed = np.zeros(len(reach), bool)

    def peak(point: int) -> int:
        while parent[point] != point:
            parent[point] = parent[parent[point]]
            point = parent[point]
        return point

    for point in np.argsort(reach, kind="stable"):
        uphill = nearest[point][placed[nearest[point]]]
        placed[point] = True
        if not len(uphill):
            continue
        parent[point] = peak(uphill[0])
        for other in uphill[1:]:
            high, low = sorted((peak(point), peak(other)), key=reach.__getitem__)
            if reach[point] <= valley * reach[low]:
                parent[low] = high
    return np.array([peak(point) for point in range(len(reach))])


def _reach_into(familiar: Floats, points: Floats, weight: float) -> Floats:
    """How far each point must look to see familiar rows that outweigh its neighbours."""
    if weight * len(familiar) < NEIGHBOURS:
        return np.full(len(points), np.inf)
    search = NearestNeighbors(n_neighbors=max(round(NEIGHBOURS / weight), 1))
    return search.fit(familiar).kneighbors(points)[0][:, -1]


def _clearance(points: Floats, members: Ints, reach: Floats) -> float:
    """The gap to the nearest other points, or the spacing among those if that is wider."""
    others = np.delete(np.arange(len(points)), members)
    if len(others) < NEIGHBOURS:
        return np.inf
    search = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(points[others])
    distances, nearest = search.kneighbors(points[members])
    around = others[np.unique(nearest)]
    return float(max(np.quantile(distances[:, -1], 0.1), np.median(reach[around])))
