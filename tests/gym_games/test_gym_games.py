"""`gym:` games, through the command line and the stored formats."""

import json
import pickle
import re
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from agents.loading import load_entrant
from game.catalog import GAMES, find_game, get_game, refresh_game
from game.core.env_errors import EnvError
from game.core.errors import ArenaError
from game.core.match import Entrant, Episode
from game.core.spec import get_file_id
from game.records import replay as replay_module
from game.records.challenge import parse_code
from game.records.ledger import Ledger
from game.records.playback import Playback
from game.records.replay import record_replay

GAME = "gym:walk.py:Walk"
SOURCE = """
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text, Tuple

Path(__file__).with_name("imported").touch()


class Walk(gymnasium.Env):
    def __init__(self, Length=6, bonus=1.0, label="a", cell=(0, 0), noisy_from=None, fail=None):
        assert isinstance(cell, tuple)
        self.length, self.bonus, self.noisy_from, self.fail = Length, bonus, noisy_from, fail
        self.action_space = Discrete(3, start=-1)
        self.observation_space = Dict(
            mission=Text(9),
            noise=Box(0, 1, (1,)),
            parts=Tuple([Discrete(2, start=5), MultiBinary(2), MultiDiscrete([2, 3])]),
        )

    def observe(self):
        is_noisy = self.noisy_from is not None and self.moves >= self.noisy_from
        noise = (np.random.default_rng() if is_noisy else self.np_random).random(1)
        return {"mission": "go", "noise": noise, "parts": (6, np.array([1, 0]), np.array([0, 2]))}

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.moves, self.seed = 0, seed
        return self.observe(), {"action_mask": np.array([0, 1, 1], np.int8)}

    def step(self, action):
        assert action in self.action_space
        self.moves += 1
        if self.seed == self.fail:
            raise KeyError("broken step")
        return self.observe(), self.bonus * 2, self.moves == self.length, False, {}
"""


@pytest.fixture(autouse=True)
def env_path(tmp_path, monkeypatch):
    path = tmp_path / "student" / "walk.py"
    path.parent.mkdir()
    path.write_text(SOURCE)
    monkeypatch.chdir(path.parent)
    return path


def evaluate(arena, game, *pairs, episodes=1):
    options = [f"--option={pair}" for pair in pairs]
    result = arena("eval", game, "--agent=random", f"--episodes={episodes}", "--json", *options)
    assert result.status == 0, result.err
    return json.loads(result.out)


def store_game(game=GAME, **options):
    """Store a person's game on seed 7, and return its id."""
    spec = find_game(game)
    rules = spec.rules(options)
    player = load_entrant(spec, "random", rules).player
    episode = Episode(spec, rules, 7, [Entrant("Ada", "human", player)])
    episode.play_out()
    return Ledger().store_replays(record_replay(episode))[0]


def assert_refused(result, text):
    assert result.status == 2 and text in result.err and result.err.count("\n") == 1, result.err


@pytest.fixture
def switch_computer(tmp_path, monkeypatch, env_path):
    def switch():
        monkeypatch.setenv("ARENA_HOME", str(tmp_path / "other"))
        env_path.with_name("imported").unlink(missing_ok=True)

    return switch


@pytest.mark.parametrize("env_id", ["Acrobot-v1", "Pendulum-v1", "Blackjack-v1", "Taxi-v4"])
def test_the_score_is_gymnasiums_return_and_replays_verify(arena, env_id):
    id = store_game(f"gym:{env_id}", max_episode_steps=20)
    player = Ledger().get_replay(id).players[0]
    env = gymnasium.make(env_id)
    env.reset(seed=7)
    expected = sum(float(env.step(action)[1]) for action in player.actions)
    assert player.outcome.score == pytest.approx(expected, rel=1e-12)
    assert arena("replay", id, "--save", ".").status == 0
    assert arena("replay", next(Path().glob("gym-*.json")), "--verify").status == 0


def test_minigrid_takes_its_base_class_keywords(arena):
    report = evaluate(arena, "gym:minigrid:MiniGrid-Empty-5x5-v0", "max_steps=3", "highlight=no")
    assert report["episodes"][0]["moves"] == 3


def test_structured_observations_are_flattened_without_text_and_masks_apply():
    spec = find_game(GAME)
    simulation = spec.make_simulation(spec.rules())
    simulation.reset(0)
    turn = simulation.get_turn(0)
    assert turn.observation[1:].tolist() == [0, 1, 1, 0, 1, 0, 0, 0, 1]
    assert turn.observation in spec.observation_space(spec.rules())
    assert turn.state.observation["mission"] == "go"
    assert turn.legal.tolist() == [False, True, True]


def test_keywords_reach_the_constructor_and_survive_a_challenge_code(arena):
    pairs = ["Length=4", "bonus=0.25", "label=Hi, there", "cell=[1, 2]", "fail=none"]
    assert evaluate(arena, GAME, *pairs)["mean"] == 2
    report = json.loads(arena("challenge", GAME, "--json", *(f"-o{pair}" for pair in pairs)).out)
    setup = parse_code(report["code"].lower()).setup
    expected = {"length": 4, "bonus": 0.25, "label": "Hi, there", "cell": [1, 2]}
    assert (setup.game, setup.canonical_rules) == (GAME, expected)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([GAME, "-o", "size=3"], "Unknown option 'size'"),
        ([GAME, "-o", "bonus=much"], "bonus must be a number"),
        ([GAME, "-o", "cell=(1,2)"], "not valid JSON"),
        (["gym:FrozenLake-v1", "-o", "map_name=9x9"], "map_name=9x9"),
        (["gym:walk.py"], "gym:FILE.py:CLASS"),
        (["gym:Acrobat-v1"], "Did you mean"),
        (["gym:no_such_package:Maze-v0"], "not installed"),
        (["Acrobot-v1"], "gym:Acrobot-v1"),
    ],
)
def test_mistakes_get_one_line(arena, arguments, expected):
    assert_refused(arena("eval", *arguments, "--agent=random"), expected)


def test_a_missing_dependency_gets_one_line(arena, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("gymnasium.envs.box2d")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "Box2D", None)
    assert_refused(arena("eval", "gym:LunarLander-v3", "--agent=random"), "gymnasium[box2d]")


def test_required_keywords_and_names_that_differ_only_in_case(arena, env_path):
    env_path.write_text(f"{SOURCE}\ndef make(n, N=1):\n    return Walk(n, N)\n")
    assert_refused(arena("eval", "gym:walk.py:make", "--agent=random"), "-o lower_n=VALUE")
    assert evaluate(arena, "gym:walk.py:make", "lower_n=3", "upper_n=5")["mean"] == 30


def test_a_module_in_the_current_directory_registers_an_env(arena, env_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    registration = 'gymnasium.register("school/Walk-v3", Walk, max_episode_steps=2)'
    env_path.with_name("school_envs.py").write_text(SOURCE + registration)
    try:
        report = evaluate(arena, "gym:school_envs:school/Walk")
    finally:
        gymnasium.registry.pop("school/Walk-v3", None)
    assert report["game"] == "gym:school_envs:school/Walk-v3"
    assert (report["mean"], report["episodes"][0]["ending"]) == (4, "truncated")


def test_agents_are_measured_under_keywords(arena, monkeypatch):
    monkeypatch.setattr("game.analysis.ladder._MAX_GAMES", 6)
    assert "8.00" in arena("agents", GAME, "-o", "length=1", "-o", "bonus=4").out


def test_an_endless_env_stops_at_the_step_limit(arena):
    episode = evaluate(arena, GAME, "length=-1")["episodes"][0]
    assert (episode["moves"], episode["ending"]) == (2_000, "step_limit")


def test_a_game_is_listed_without_its_code_and_removal_keeps_scores(arena, home, env_path):
    store_game()
    env_path.write_text("raise SystemExit('imported')")
    (home / "code").rename(home / "moved")
    assert GAME in list(GAMES) and GAME in arena("games").out
    assert arena("games", "--remove", GAME).status == 0
    assert GAME not in list(GAMES)
    assert "Ada" in arena("scores").out
    assert_refused(arena("games", "--remove", GAME), "not an added game")


def test_a_damaged_or_newer_record_does_not_break_the_listing(arena, home):
    find_game(GAME)
    (path,) = home.glob("games/*/game.json")
    for content in (b"\xff{", b"[]", b'{"version": 2}'):
        path.write_bytes(content)
        assert GAME not in list(GAMES)
    assert_refused(arena("games", "--add", GAME), "game format 2")
    assert path.read_bytes() == content


def test_an_edit_starts_a_leaderboard_and_old_games_still_replay(arena, env_path, monkeypatch):
    old_id, old_spec = store_game(length=3), get_game(GAME)
    code = json.loads(arena("challenge", GAME, "--json").out)["code"]
    env_path.write_text(f"# A comment.\n{SOURCE}", newline="\r\n")
    assert find_game(GAME).rules_version == old_spec.rules_version
    env_path.write_text(SOURCE.replace("bonus * 2", "bonus * 5").replace("Length", "steps"))
    monkeypatch.chdir(env_path.parents[1])
    assert refresh_game(old_spec).rules_version != old_spec.rules_version
    new_id = store_game(steps=3)
    assert "6 points" in arena("replay", old_id, "--verify").out
    assert "15 points" in arena("replay", new_id, "--verify").out
    assert arena("scores", GAME).out.count("earlier code") == 1
    assert parse_code(code).setup.rules_version == old_spec.rules_version


def test_shared_files_import_nothing_and_name_the_command(arena, env_path, switch_computer):
    assert arena("replay", store_game(), "--save", "shared.json").status == 0
    code = json.loads(arena("challenge", GAME, "--json").out)["code"]
    switch_computer()
    commands = ("replay", "shared.json", "--verify"), ("challenge", code)
    for command in commands:
        assert_refused(arena(*command), f"arena games --add {GAME}")
    assert not env_path.with_name("imported").exists()
    env_path.write_text(SOURCE.replace("bonus * 2", "bonus * 3"))
    assert arena("games", "--add", GAME).status == 0
    for command in commands:
        assert_refused(arena(*command), "Get that version")
    env_path.write_text(SOURCE)
    assert arena("games", "--add", GAME).status == 0
    assert [arena(*command).status for command in commands] == [0, 0]


def test_shared_text_needs_approval_but_gymnasiums_own_envs_do_not(arena, switch_computer):
    game = "gym:FrozenLake-v1"
    arena("replay", store_game(game, is_slippery=False), "--save", "plain.json")
    arena("replay", store_game(game, map_name="8x8"), "--save", "text.json")
    switch_computer()
    assert arena("replay", "plain.json", "--verify").status == 0
    assert game not in list(GAMES)
    assert_refused(arena("replay", "text.json", "--verify"), f"arena play {game} -o map_name=8x8")
    evaluate(arena, game, "map_name=8x8")
    assert arena("replay", "text.json", "--verify").status == 0


@pytest.mark.parametrize("noisy_from", [0, 90])
def test_an_irreproducible_env_keeps_scores_and_has_no_replay(arena, monkeypatch, noisy_from):
    monkeypatch.setattr(replay_module, "_RECORDING_CHECK_SECONDS", np.inf)
    id = store_game(length=100, noisy_from=noisy_from)
    options = ["-o", "length=100", "-o", f"noisy_from={noisy_from}"]
    scores = arena("scores", GAME, *options).out
    assert "200" in scores and "replay" not in scores
    for command in (
        ("replay", id, "--save", "game.json"),
        ("replay", id, "--video", "game.gif"),
        ("challenge", GAME, *options),
        ("compare", GAME, *options),
    ):
        assert_refused(arena(*command), "does not reproduce from its seed")
    assert arena("replay", store_game(), "--verify").status == 0  # other keywords are unaffected


def test_playback_detects_a_divergence_after_the_recording_check_timed_out(monkeypatch):
    monkeypatch.setattr(replay_module, "_RECORDING_CHECK_SECONDS", -1)
    replay = Ledger().get_replay(store_game(length=100, noisy_from=90))
    assert replay.setup.is_replayable
    with pytest.raises(ArenaError, match="does not reproduce"):
        Playback(replay)
    assert not replay.setup.is_replayable


def test_an_exception_costs_one_game_and_shows_its_traceback(arena):
    result = arena("eval", GAME, "--agent=random", "--episodes=3", "--seed=1", "-ofail=2", "--json")
    scores = [episode["score"] for episode in json.loads(result.out)["episodes"]]
    assert scores == [12, 0, 12]
    assert 'raise KeyError("broken step")' in result.err and "seed 2" in result.err


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("self.bonus * 2", "np.nan", "reward must be finite"),
        ("False, {}", "{}", "expected 5, got 4"),
        (".random(1)", ".random(2)", "observation_space declares"),
        ('self.observe(), {"action', "self.observe()  # ", r"must return \(observation, info\)"),
    ],
)
def test_api_violations_are_env_errors(env_path, old, new, expected):
    env_path.write_text(SOURCE.replace(old, new))
    with pytest.raises(EnvError, match=expected):
        store_game()


def test_a_pickled_spec_plays_the_same_game():
    spec = pickle.loads(pickle.dumps(find_game(GAME)))
    env = spec.make_env({"bonus": 3})
    env.reset(seed=0)
    assert env.step(0)[1] == 6


def test_the_vector_env_matches_gymnasiums_and_never_renders():
    spec, mode = find_game("gym:Taxi-v4"), AutoresetMode.SAME_STEP
    options = {"max_episode_steps": 4}
    actual = spec.make_vector_env(3, options, mode)
    expected = SyncVectorEnv([lambda: spec.make_env(options)] * 3, autoreset_mode=mode)
    np.testing.assert_equal(actual.reset(seed=0), expected.reset(seed=0))
    for actions in np.random.default_rng(0).integers(6, size=(8, 3)):
        *actual_step, actual_info = actual.step(actions)
        *expected_step, expected_info = expected.step(actions)
        np.testing.assert_equal(actual_step, expected_step)
        np.testing.assert_equal(actual.action_masks(), np.array(expected.call("action_masks")))
    np.testing.assert_equal(list(actual_info["final_obs"]), list(expected_info["final_obs"]))
    assert not actual.action_masks().all()
    assert all(env.wrapped_env.render_mode is None for env in actual.envs)


def test_file_ids_are_portable_and_distinct():
    game_ids = ["gym:a/b-v0", "gym:a:b-v0", "gym:A/b-v0", "gym:../../x.py:Ü"]
    file_ids = set(map(get_file_id, game_ids))
    assert len(file_ids) == 4 and all(re.fullmatch("[a-z0-9-]+", name) for name in file_ids)


def test_scores_have_decimals_that_suit_their_size():
    formatted = map(find_game(GAME).format_score, [-13.0, 0.9554, -1234.567])
    assert list(formatted) == ["-13", "0.955", "-1,234.57"]
