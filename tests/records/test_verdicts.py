import pytest

from game.catalog import GAMES
from game.core.simulation import Outcome
from game.records.verdicts import get_ghost_verdict, get_verdicts

WIN, LOSS, NO_RESULT = ("win", "loss"), ("loss", "win"), (None, None)


@pytest.mark.parametrize(
    ("game", "person", "agent", "expected"),
    [
        ("snake", Outcome(17, 200, "quit"), Outcome(5, 60, "wall"), WIN),
        ("snake", Outcome(5, 90, "quit", -40), Outcome(5, 60, "wall", -50), WIN),
        ("snake", Outcome(5, 90, "quit", -70), Outcome(5, 60, "wall", -50), LOSS),
        ("snake", Outcome(17, 200, "quit"), Outcome(5, 200, "walkover"), LOSS),
        ("snake", Outcome(17, 200, "quit"), Outcome(5, 201, "wall"), LOSS),
        ("snake", Outcome(0, 9, "quit"), Outcome(3, 5, "forfeit"), WIN),
        ("snake", Outcome(0, 9, "quit"), Outcome(3, 50, "forfeit"), LOSS),
        ("snake", Outcome(2, 30, "wall"), Outcome(3, 28, "walkover"), LOSS),
        ("snake", Outcome(2, 30, "wall"), Outcome(1, 28, "quit"), NO_RESULT),
        ("snake", Outcome(0, 7, "wall"), Outcome(0, 3, "wall"), ("draw", "draw")),
        ("cartpole", Outcome(40, 40, "quit"), Outcome(12, 12, "fell"), WIN),
        ("mountaincar", Outcome(-5, 5, "quit"), Outcome(-200, 200, "time"), LOSS),
        ("park", Outcome(6, 20, "quit"), Outcome(-2, 4, "caught"), LOSS),
        ("park", Outcome(6, 20, "quit"), Outcome(0, 0, "forfeit"), LOSS),
        ("duel", Outcome(9, 50, "quit"), Outcome(4, 50, "walkover"), LOSS),
    ],
)
def test_verdicts_of_a_person_against_an_agent(game, person, agent, expected):
    assert (
        get_verdicts(GAMES[game], [person, agent], ["human", "agent"], GAMES[game].rules())
        == expected
    )


@pytest.mark.parametrize("kind", ["human", "agent"])
def test_a_duel_that_both_players_quit_has_no_result(kind):
    outcomes = [Outcome(9, 50, "quit"), Outcome(4, 50, "quit")]
    assert get_verdicts(GAMES["duel"], outcomes, [kind, kind], GAMES["duel"].rules()) == NO_RESULT


@pytest.mark.parametrize(
    ("game", "outcome", "ghost", "expected"),
    [
        ("snake", Outcome(6, 80, "quit"), Outcome(5, 200, "wall"), "win"),
        ("snake", Outcome(4, 80, "quit"), Outcome(5, 200, "wall"), "loss"),
        ("mountaincar", Outcome(-5, 5, "quit"), Outcome(-150, 150, "flag"), "loss"),
    ],
)
def test_the_verdict_after_quitting_a_ghost_race(game, outcome, ghost, expected):
    assert get_ghost_verdict(GAMES[game], outcome, ghost) == expected


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        (Outcome(9, 80, "wall"), ("win", "loss", "loss")),
        (Outcome(9, 200, "walkover"), ("loss", "loss", "win")),
        (Outcome(5, 60, "wall"), ("win", "loss", "loss")),
        (Outcome(20, 80, "wall"), ("loss", "loss", "win")),
    ],
)
def test_a_race_is_decided_only_by_a_final_lead_over_every_opponent(last, expected):
    outcomes, spec = [Outcome(17, 200, "quit"), Outcome(5, 60, "wall"), last], GAMES["snake"]
    assert get_verdicts(spec, outcomes, ["human", "agent", "agent"], spec.rules()) == expected
