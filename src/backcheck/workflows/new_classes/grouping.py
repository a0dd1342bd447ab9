"""Groups among unfamiliar points: hills of density about as tight as the familiar points are."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from backcheck.parts import Floats, Ints

NO_GROUP = -1
NEIGHBOURS = 8
MIN_GROUP = 10
VALLEY = 5.0  # two hills are one unless the density between them falls by this factor
SLACK = 1.75  # how much further apart than familiar points a class's may lie
MOAT = 2.5  # a group stands alone when other points are this much further off than its own


def find_groups(
    unfamiliar: Floats, familiar: Floats, *, false_alarms: float, weight: float = 1.0
) -> Ints:
    """A group for each unfamiliar point, or `NO_GROUP`. Group 0 is the largest.

    `false_alarms` is how many of the unfamiliar points should be ordinary rows. `familiar` is a
    sample in random order, and each of its points stands for `weight` times as many rows of the
    batch: none, if it only shows how far apart familiar rows lie.
    """
    groups = np.full(len(unfamiliar), NO_GROUP)
    if len(unfamiliar) < MIN_GROUP:
        return groups
    distances, nearest = _neighbours(unfamiliar)
    reach = distances[:, -1]
    hills = _hills(reach, nearest, VALLEY ** (1 / _dimension(distances)))
    to_familiar = _reach_into(familiar, unfamiliar, weight)
    spacing = _spacing(familiar, len(unfamiliar))

    def is_class(members: Ints) -> bool:
        typical = np.median(reach[members])
        adjoins_familiar = np.median(to_familiar[members]) < MOAT * typical
        if adjoins_familiar and len(members) < false_alarms / 2:
            return False
        # Enough noise is dense too. A class is as dense as all the unfamiliar points would be if
        # they were familiar, or else is tight for its own size and stands clear of the rest.
        return typical <= SLACK * spacing or (
            typical <= SLACK * _spacing(familiar, len(members))
            and _clearance(unfamiliar, members, reach) >= MOAT * typical
        )

    found = []
    for hill in np.flatnonzero(np.bincount(hills) >= MIN_GROUP):
        foot = MOAT * max(float(np.quantile(reach[hills == hill], 0.25)), spacing)
        # A point with more familiar rows than unfamiliar ones around it is a known class's fringe.
        members = np.flatnonzero((hills == hill) & (reach <= foot) & (reach <= to_familiar))
        if len(members) >= MIN_GROUP and is_class(members):
            found.append(members)
    for group, members in enumerate(sorted(found, key=len, reverse=True)):
        groups[members] = group
    return groups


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


def _hills(reach: Floats, nearest: Ints, valley: float) -> Ints:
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
