"""Layout of the `features` observation. Importing this module loads no compiled code.

The observation has one row per action (16), which describes that action's afterstate. An action
that moves no animal has a row of zeros. Coordinates are rotated so that the move points forward,
and mirrored so that the exit is on the right. Distances count walks on grass.
"""

from enum import IntEnum

SCALE = 0.25  # normalizes counts and distances to about 1
MAX_MAGNITUDE = 4.0  # features are clipped to this absolute value
MAX_OBSERVED_ITEMS = 12  # only the items nearest to Kiko are observed


class MoveFeature(IntEnum):
    """Features of the move. The first four one-hot encode its `Event`."""

    WALK = 0
    BONE = 1
    ATTACK = 2
    ESCAPE = 3
    IS_KAY = 4
    IS_KAY_ABSENT = 5
    VISIT_COUNT = 6  # visits to the target cell since the last item was collected
    ITEM_COUNT = 7
    HAS_NO_ITEMS = 8
    EXIT_FORWARD = 9
    EXIT_LATERAL = 10
    PARTNER_FORWARD = 11
    PARTNER_LATERAL = 12


class Dispersion(IntEnum):
    """Dispersion of the remaining items. A row holds the values, then the move's deltas."""

    MST = 0  # minimum spanning tree that connects the items and the exit to either animal
    MST_WITHOUT_EXIT = 1
    MST_FROM_KIKO = 2
    INBOUND_SUM = 3  # sum of each item's distance from the nearest item or animal
    OUTBOUND_SUM = 4  # sum of each item's distance to the nearest other item or the exit
    TRANSIT_SUM = 5  # sum of inbound plus outbound distance, via two distinct neighbors
    MAX_TRANSIT_EXCESS = 6  # largest transit distance minus inbound distance
    DETOUR_COUNT = 7  # items whose transit distance is positive
    KIKO_TO_EXIT = 8
    KIKO_TO_ITEM = 9
    KAY_TO_ITEM = 10
    NEARER_KAY_COUNT = 11


class ItemFeature(IntEnum):
    """Features of one of the items nearest to the moving animal."""

    BONE = 0
    ROBOT = 1
    FORWARD = 2
    LATERAL = 3
    DISTANCE = 4
    IS_ADJACENT = 5
    DISTANCE_DECREASE = 6  # distance before the move minus distance after it
    PARTNER_DISTANCE = 7
    EXIT_DISTANCE = 8
    INBOUND = 9  # from the nearest other item
    OUTBOUND = 10
    TRANSIT = 11


MAX_LISTED_ITEMS = 8
MAP_SIZE = 5  # of three local maps centered on the target cell: bones, robots and obstacles

ITEM_SIZE = len(ItemFeature)
DISPERSION_SIZE = len(Dispersion)
DISPERSION_OFFSET = len(MoveFeature)
ITEMS_OFFSET = DISPERSION_OFFSET + 2 * DISPERSION_SIZE
MAPS_OFFSET = ITEMS_OFFSET + MAX_LISTED_ITEMS * ITEM_SIZE
ROW_SIZE = MAPS_OFFSET + 3 * MAP_SIZE**2
