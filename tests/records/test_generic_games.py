"""Storage and analysis of games with three seats, and with actions that exceed one byte."""

import json
from dataclasses import replace

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete, MultiDiscrete

from game.analysis import ladder
from game.analysis.leaderboard import get_leaderboard
from game.analysis.rating_report import compute_rating_report
from game.analysis.ratings import compute_player_ratings
from game.catalog import GAMES
from game.core.errors import ArenaError
from game.core.match import Entrant, Episode, Match
from game.core.options import Option
from game.core.player import Turn
from game.core.simulation import Outcome, Simulation
from game.core.spec import GameSpec
from game.records.playback import Playback
from game.records.replay import record_replay, verify_replay
from game.records.replay_file import format_replay_json, parse_replay
from game.records.setup import Setup
from game.services.agents import AgentInfo
from tests.support.replays import RecordedPlayer, get_player_kind

MAX_MOVES = 3
SPACES = {
    "byte": Discrete(256),
    "large": Discrete(70_000),
    "negative": Discrete(3, start=-1),
    "multi": MultiDiscrete([3, 1000]),
    "box": Box(-1, 1, (2,), np.float32),
    "matrix": Box(-np.inf, np.inf, (1, 2), np.float64),
}
ACTIONS = {
    "byte": [255, 1, 7],
    "large": [69_999, 256, 1],
    "negative": [-1, 1, -1],
    "multi": np.array([[2, 999], [0, 256], [1, 1]]),
    "box": np.array([[0.1, -0.0], [1, 1e-40], [-1, 1 / 3]], np.float32),
    "matrix": np.array([[[0.1, 1e9]], [[5e-324, -0.0]], [[2, 1 / 3]]]),
}


class SumSimulation(Simulation):
    """A seat scores the sum of its actions. An all-zero action eliminates it."""

    def __init__(self, rules, learner_options):
        self._seat_count = rules["seats"]

    def reset(self, seed):
        self._outcomes = [Outcome(0, 0)] * self._seat_count

    @property
    def active_seats(self):
        return tuple(seat for seat, outcome in enumerate(self._outcomes) if not outcome.ending)

    def step(self, actions):
        for seat, action in actions.items():
            score, move_count = self._outcomes[seat].score, self._outcomes[seat].moves + 1
            ending = "out" if not np.any(action) else "time" if move_count == MAX_MOVES else None
            self._outcomes[seat] = Outcome(score + float(np.sum(action)), move_count, ending)

    def get_turn(self, seat):
        return Turn(seat, np.zeros(1), np.zeros(0, bool), self.get_state(), ())

    def get_state(self):
        return self.get_outcomes()

    def get_outcomes(self):
        return tuple(self._outcomes)


SPEC = GameSpec(
    id="sumgame",
    title="Sum",
    goal="Maximize the sum.",
    rules_version=1,
    action_space=lambda rules: SPACES[rules["space"]],
    endings={"out": "Out", "time": "Out of time"},
    score_unit="points",
    seat_count=lambda rules: rules["seats"],
    rule_options=(
        Option("seats", int, 1, "The seat count."),
        Option("space", str, "byte", "The action space.", choices=tuple(SPACES)),
    ),
    observation_space=lambda options: Box(0, 1, (1,)),
    watching_pace=1,
    simulation=f"{__name__}:SumSimulation",
    env="",
)


class ConstantAgentProvider:
    """Each agent repeats one action."""

    def __init__(self, **actions):
        self._actions = actions

    def list_agents(self, spec, rules):
        return ladder.apply_ladder(spec, rules, [AgentInfo(name, "") for name in self._actions])

    def load_entrant(self, spec, name, rules):
        return Entrant(name, "agent", RecordedPlayer([self._actions[name]] * MAX_MOVES))

    def play_games(self, spec, names, rules, first_seed, game_indices):
        entrants = [self.load_entrant(spec, name, rules) for name in names]
        return [Episode(spec, rules, first_seed, entrants).play_out() for _ in game_indices]

    def record_actions(self, spec, name, rules, seeds, max_moves):
        return [[self._actions[name]] * max_moves for _ in seeds]


@pytest.fixture(autouse=True)
def registered_game(monkeypatch, tmp_path):
    monkeypatch.setitem(GAMES._specs, SPEC.id, SPEC)
    monkeypatch.setattr(ladder, "get_cache_directory", lambda: tmp_path / "cache")


def start_match(rules, **actions):
    entrants = [
        Entrant(name, get_player_kind(name), RecordedPlayer(actions[name])) for name in actions
    ]
    return Match(SPEC, SPEC.rules(rules), 7, entrants)


def record_round(rules, **actions):
    match = start_match(rules, **actions)
    match.play_out()
    return record_replay(match)


def check_round_trips(replay, ledger):
    """Verify `replay` after each kind of storage, and return the fields of its file."""
    text = format_replay_json(replay)
    id, is_new = ledger.store_if_new(replay)
    for stored in (parse_replay(text), ledger.get_replay(id)):
        assert stored == replay
        verify_replay(stored)
        assert is_new and ledger.store_if_new(stored) == (id, False)
    return json.loads(text)


@pytest.mark.parametrize("space", SPACES)
def test_actions_round_trip_exactly(space, ledger):
    replay = record_round({"space": space}, Ada=ACTIONS[space])
    assert check_round_trips(replay, ledger)["version"] == (1 if space == "byte" else 2)
    actions = np.array(list(replay.players[0].actions))
    assert actions.tobytes() == np.array(ACTIONS[space]).tobytes()
    np.testing.assert_array_equal(Playback(replay).seek(2)[0].actions[0], ACTIONS[space][1])


@pytest.mark.parametrize("space", SPACES)
def test_a_round_without_actions_round_trips(space, ledger):
    check_round_trips(record_replay(start_match({"space": space}, Ada=[])), ledger)


@pytest.mark.parametrize(
    ("space", "action"),
    [
        *[("large", action) for action in (70_000, -1, 1.5, True, [1])],
        *[("multi", action) for action in ([3, 0], [1], [1, 0.5], [1, 2**70], 1)],
        *[("box", action) for action in ([2, 0], [0, float("nan")], [1e99, 0], ["0", 0], None)],
        ("matrix", [[10**400, 0]]),
    ],
)
def test_an_action_outside_the_space_is_rejected(space, action):
    fields = json.loads(format_replay_json(record_round({"space": space}, Ada=ACTIONS[space])))
    fields["players"][0]["actions"][1] = action
    with pytest.raises(ArenaError, match=r'^The field "actions\[1\].*" must be .*\.$'):
        parse_replay(json.dumps(fields))


def test_an_eliminated_seat_has_fewer_actions(ledger):
    replay = record_round({"seats": 3}, Ada=[1, 1, 1], Bo=[0], Cy=[9, 0])
    fields = check_round_trips(replay, ledger)
    assert [player["actions"] for player in fields["players"]] == [[1, 1, 1], [0], [9, 0]]
    assert (fields["version"], replay.verdicts) == (2, ("loss", "loss", "win"))
    playback = Playback(replay)
    frames = [playback.seek(move)[0] for move in (3, 1, 2)]
    assert [frame.actions for frame in frames] == [(1, None, None), (1, 0, 9), (1, None, 0)]
    with pytest.raises(ArenaError, match="format 1"):
        parse_replay(json.dumps(fields | {"version": 1}))
    fields["players"][1]["actions"].append(5)
    with pytest.raises(ArenaError, match=r"Bo does not verify.*over after move 1"):
        verify_replay(parse_replay(json.dumps(fields)))


def test_a_resignation_keeps_an_eliminated_seats_ending(ledger):
    match = start_match({"seats": 3}, Ada=[9], Bo=[0], rookie=[1])
    match.try_step()
    match.episodes[0].resign_seat(0)
    replay = record_replay(match)
    fields = check_round_trips(replay, ledger)
    assert [player["ending"] for player in fields["players"]] == ["quit", "out", "walkover"]
    assert replay.verdicts == ("loss", "loss", "win")
    fields["players"][1]["ending"] = "walkover"
    with pytest.raises(ArenaError, match="states ending walkover"):
        verify_replay(parse_replay(json.dumps(fields)))


def test_a_race_of_three_can_have_a_shared_first_rank(ledger):
    replay = record_round({}, Ada=[5, 0], Bo=[1, 0], Cy=[5, 0])
    assert check_round_trips(replay, ledger)["version"] == 2
    assert (replay.verdicts, replay.winner_index) == (("draw", "loss", "draw"), None)


def test_three_seats_are_rated_pairwise(ledger):
    replay = record_round({"seats": 3}, Ada=[5, 0], Bo=[1, 0], Cy=[9, 0])
    ledger.store_replays(replay)
    ratings = compute_player_ratings(ledger, replay.setup, [])
    assert ratings["Cy"].value > ratings["Ada"].value > ratings["Bo"].value
    assert {rating.game_count for rating in ratings.values()} == {2}
    rows = [(row.rank, row.player, row.wins) for row in get_leaderboard(ledger, replay.setup)]
    assert rows == [(1, "Cy", 1), (2, "Ada", 0), (2, "Bo", 0)]


@pytest.mark.parametrize("seat_count", [1, 3, 8])
def test_the_ladder_is_measured_for_any_seat_count(seat_count):
    provider = ConstantAgentProvider(random=0, rookie=9, skilled=5, expert=7)
    agents = ladder.measure_ladder(
        provider, SPEC, SPEC.rules({"seats": seat_count, "space": "large"})
    )
    assert [agent.name for agent in agents] == ["random", "skilled", "expert", "rookie"]


@pytest.mark.parametrize("seat_count", [1, 3])
def test_an_agents_box_actions_are_checked(seat_count, ledger):
    rules = {"seats": seat_count, "space": "box"}
    zero, low, high = (np.full(2, value, np.float32) for value in (0, 0.1, 0.9))
    provider = ConstantAgentProvider(random=zero, rookie=low, champion=high)
    replay = record_round(rules, Ada=[high] * 3, random=[zero], rookie=[low] * 3)
    mislabeled = replace(replay.players[2], name="champion")
    ledger.store_if_new(replay)
    ledger.store_if_new(replace(replay, seed=8, players=(*replay.players[:2], mislabeled)))
    setup = Setup.from_spec(SPEC, rules)
    assert compute_rating_report(ledger, provider, setup).player_ratings["Ada"].game_count == 3
    assert ledger.get_beaten_agents(setup, "Ada") == {"random", "rookie"}
