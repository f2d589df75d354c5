"""The campaign: levels that introduce one mechanic at a time."""

from dataclasses import dataclass

from game.core.options import Options
from game.core.simulation import Outcome
from game.park.levels import starting_state
from game.park.state import ParkState

_TWO_STAR_TOLERANCE_TENTHS = 10


@dataclass(frozen=True)
class ParkLevel:
    level: str
    par: float  # precomputed so that the menu need not compile the solver; verified by a test
    title: str
    tip: str

    @property
    def rules(self) -> Options:
        return {"level": self.level}

    @property
    def start_state(self) -> ParkState:
        return starting_state(self.level)

    def count_stars(self, outcome: Outcome) -> int:
        """Return 1 for escaping, 2 for a score within one point of par, and 3 for par."""
        if outcome.ending != "escaped":
            return 0
        regret_tenths = round(10 * (self.par - outcome.score))
        return 1 + (regret_tenths <= _TWO_STAR_TOLERANCE_TENTHS) + (regret_tenths <= 0)


def get_campaign_levels() -> tuple[ParkLevel, ...]:
    return (
        ParkLevel(
            "first-steps",
            8.8,
            "First steps",
            "Walk Kiko to the gate. Each step on grass costs 0.3, so go straight there.",
        ),
        ParkLevel(
            "bone-trail",
            19.0,
            "Bone trail",
            "A bone is worth 1, and the step onto it is free. Follow the trail.",
        ),
        ParkLevel(
            "worth-the-walk",
            9.2,
            "Worth the walk?",
            "Some bones are too far away to pay for the steps. Leave those.",
        ),
        ParkLevel(
            "hedges",
            8.8,
            "Hedges",
            "Nobody gets through a hedge, and trying costs 0.5. Find the way round.",
        ),
        ParkLevel(
            "mind-the-robot",
            7.3,
            "Mind the robot",
            "Walk into a robot and the game is over. Take the long way.",
        ),
        ParkLevel(
            "pounce",
            11.1,
            "Pounce",
            "Robots cannot see their corners. Pounce on one diagonally for 2 points.",
        ),
        ParkLevel(
            "chain",
            19.4,
            "Chain reaction",
            "A pounce lands where the robot stood. Start the next one from there.",
        ),
        ParkLevel(
            "through-the-gap",
            10.7,
            "Through the gap",
            "A pounce can slip between two hedges that meet at a corner.",
        ),
        ParkLevel(
            "no-way-back",
            12.5,
            "No way back",
            "Look before you pounce: you may not be able to get out again.",
        ),
        ParkLevel(
            "meet-kay",
            13.9,
            "Meet Kay",
            "Switch to Kay the cat. She scores as Kiko does, so let her finish first.",
        ),
        ParkLevel(
            "after-you",
            9.5,
            "After you",
            "The animals cannot pass each other. Move Kay out of the way.",
        ),
        ParkLevel(
            "open-the-door",
            11.7,
            "Open the door",
            "Kiko cannot get at this robot's corners, but Kay can.",
        ),
        ParkLevel(
            "one-way-trip",
            13.7,
            "One-way trip",
            "Only Kiko has to reach the gate. Send Kay where there is no way back.",
        ),
        ParkLevel(
            "leave-it",
            14.9,
            "Leave it for Kiko",
            "One robot is Kiko's only way over the hedge. Kay must not take it.",
        ),
        ParkLevel(
            "share-the-work",
            21.8,
            "Share the work",
            "Give each animal its own side of the park, and neither walks far.",
        ),
        ParkLevel(
            "grand-park",
            23.2,
            "The grand park",
            "Bones, robots, hedges and Kay. Plan the whole walk before the first step.",
        ),
    )
