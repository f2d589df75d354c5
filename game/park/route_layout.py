"""Layout of the `routes` observation. Importing this module loads no compiled code.

An action's row is its row of `features`, followed by a `CostFeature` block for each `Cost`.
"""

from enum import IntEnum

from game.park.feature_layout import ROW_SIZE
from game.park.state import REWARD_TENTHS, Event


class Cost(IntEnum):
    """Estimates, in tenths of a point, of the cost of an action and of what follows it.

    An escape is a shortest path of Kiko to the exit, with each move priced as a walk. A route
    takes both animals through the items: its cost is the walks, less the items' rewards.
    """

    SOLO_ESCAPE = 0  # by walks and pounces, ignoring Kay
    ASSISTED_ESCAPE = 1  # Kiko may also enter a robot's cell, at the price of Kay's path to it
    BLOCKED_ESCAPE = 2  # Kay is an obstacle
    JOINT_ESCAPE = 3  # Kay may step aside, and her moves count
    STRICT_CHEAPEST_ROUTE = 4  # robots block walks; built by cheapest insertion
    STRICT_FARTHEST_ROUTE = 5  # built by farthest insertion
    STRICT_ROUTE = 6  # the lower of those two
    RELAXED_CHEAPEST_ROUTE = 7  # a robot that either animal can reach does not block walks
    RELAXED_FARTHEST_ROUTE = 8
    RELAXED_ROUTE = 9


class CostFeature(IntEnum):
    IS_INFINITE = 0  # no such escape or route was found
    VALUE = 1  # times VALUE_SCALE; 0 if infinite
    INCREASE = 2  # over the estimate before the action, times SCALE
    EXCESS = 3  # over the lowest estimate of any legal action, times SCALE


WALK_COST = -REWARD_TENTHS[Event.WALK]
VALUE_SCALE = 1 / 64
MAX_ROUTE_ITEMS = 16  # routes include only the items nearest to Kiko

COST_COUNT = len(Cost)
COST_SIZE = len(CostFeature)
COSTS_OFFSET = ROW_SIZE
ROUTE_ROW_SIZE = COSTS_OFFSET + COST_COUNT * COST_SIZE
# The observations that have a row per action, by name.
ROW_SIZES = {"features": ROW_SIZE, "routes": ROUTE_ROW_SIZE}
