"""A setting that `arena train` accepts takes effect. Otherwise it is refused."""

import subprocess
import sys
from copy import replace

import msgspec
import pytest

from agents.catalog import get_agent_specs, list_recipes
from agents.services.trainer import SubprocessTrainer
from agents.specs.agent_specs import AgentSpecs
from agents.training.planning import plan_job
from agents.training.run import TrainingRun
from game.catalog import GAMES
from game.core.errors import ArenaError

SNAKE = GAMES["snake"]


@pytest.mark.parametrize(
    ("game", "recipe", "changes", "flags", "message"),
    [
        ("snake", None, {"layers": "256,256"}, {"start_from": "rookie"}, "has layers=32"),
        ("snake", None, {"activation": "tanh"}, {"start_from": "rookie"}, "has activation=relu"),
        ("park", None, {"layers": "8"}, {"start_from": "rookie"}, "has layers=32"),
        ("cartpole", None, {"layers": "8"}, {"start_from": "rookie"}, "has layers=16"),
        ("snake", None, {}, {"resume": True, "overwrite": True}, "not both"),
        ("snake", None, {"steps": 5}, {"seconds": 5}, "one budget"),
        ("snake", None, {"steps": 5}, {"steps": 6}, "one budget"),
        ("snake", None, {"size": 8, "mix": "size=6,size=10"}, {}, "mix overrides size=8"),
        ("snake", None, {"mix": "controls=absolute"}, {}, "cannot vary controls"),
        ("snake", "ppo-basic", {"batch": 4096}, {}, "at most boards × rollout"),
        ("duel", None, {"pool": 4, "pool_share": 0}, {}, "pool has no effect"),
        ("duel", None, {"foresight": 2, "observation": "grid"}, {}, "foresight has no effect"),
        ("park", None, {"bone_reward": 0.01}, {}, "multiple of 0.1"),
        ("park", None, {"shaped_share": 0.9}, {}, "at most 1"),
        ("park", None, {"level": "classic", "level_share": 0}, {}, "never trained on"),
        ("cartpole", "imitation", {"layers": "", "dropout": 0.5}, {}, "dropout has no effect"),
        ("frozenlake", None, {"threads": 2}, {}, "threads has no effect"),
    ],
)
def test_a_setting_without_effect_is_refused(game, recipe, changes, flags, message, home):
    with pytest.raises(ArenaError, match=message):
        TrainingRun(plan_job(GAMES[game], recipe, changes, **flags))
    assert not (home / "runs").exists()


def test_a_rule_option_overrides_the_recipes_mix():
    env = TrainingRun(plan_job(SNAKE, "champion", {"size": 8})).learner.model.env
    assert [vector_env.batch.get_state(0).size for vector_env in env.vector_envs] == [8]
    assert len(plan_job(SNAKE, "champion", {"moves": 50}).settings.mix) == 5


def test_mix_divides_the_boards():
    envs = TrainingRun(plan_job(SNAKE, None, {"mix": "size=6,size=8"})).learner.envs
    assert [(env.num_envs, env.env.batch.get_state(0).size) for env in envs] == [(256, 6), (256, 8)]


def test_a_chosen_level_is_trained_on():
    assert plan_job(GAMES["park"], "rookie", {"level": "classic"}).settings.level_share > 0


def test_from_keeps_the_agents_foresight():
    assert plan_job(GAMES["duel"], start_from="champion").options["foresight"] == 3


def test_spread_applies_with_from():
    job = plan_job(GAMES["cartpole"], None, {"spread": 3}, start_from="rookie")
    assert set(TrainingRun(job).learner.parameter_std) == {3}


def test_a_given_budget_overrides_the_recipes_target():
    assert plan_job(SNAKE, "skilled").settings.target_score == 33
    assert plan_job(SNAKE, "skilled", steps=400_000).settings.target_score is None
    assert plan_job(SNAKE, "skilled", seconds=60).settings.target_score is None
    assert plan_job(SNAKE, "skilled", {"target": 20}, steps=400_000).settings.target_score == 20


def test_a_budget_given_with_resume_overrides_the_recipes_target():
    run = TrainingRun(plan_job(SNAKE, "rookie", {"validation_games": 1}))
    run.learner.evaluate_policy = lambda policy: 10
    assert run.train().note == "Stopped early: the validation score reached target=9."
    run = TrainingRun(plan_job(SNAKE, resume=True, steps=3072))
    run.learner.evaluate_policy = lambda policy: 10
    progress = run.train()
    assert (progress.step_count, progress.note) == (4096, "")


def test_a_learner_that_finishes_early_names_the_setting(arena):
    settings = ["--set", "episodes=10", "--set", "validation_games=1"]
    result = arena("train", "frozenlake", "--recipe", "q-learning", *settings)
    assert "Stopped early: it has played episodes=10" in result.out


def test_the_window_offers_only_rewards_that_take_effect():
    recipe = SubprocessTrainer().list_recipes(GAMES["park"])[0]
    assert recipe.is_valid_value("bone_reward", 0.1)
    assert not recipe.is_valid_value("bone_reward", 0.01)


def test_typed_text_is_parsed():
    changes = {"masked": "no", "layers": "[128, 128]", "target": "None", "gamma": "1"}
    settings = plan_job(SNAKE, "rookie", changes | {"anneal": "Yes"}).settings
    assert (settings.is_masked, settings.is_annealed, settings.gamma) == (False, True, 1.0)
    assert (settings.hidden_sizes, settings.target_score) == ((128, 128), None)


@pytest.mark.parametrize(
    ("game", "changes", "message"),
    [
        ("snake", {"gamma": 2}, "gamma must be at least 0 and at most 1, not 2.0."),
        ("snake", {"gamma": "nan"}, "gamma must be a number"),
        ("snake", {"layers": "8,0"}, "layers must be at least 1 and at most 4,096, not 8,0."),
        ("snake", {"steps": 0}, "steps must be at least 1, not 0."),
        ("snake", {"activation": "elu"}, "Unknown activation 'elu'. Choose from: relu, tanh."),
        ("snake", {"rollout": 10**6}, "boards × rollout must be at most 20,000,000"),
        ("snake", {"board_count": 8}, "Unknown setting"),
        ("cartpole", {"parents": 25}, "parents must be at most population=24, not 25."),
    ],
)
def test_an_invalid_value_is_refused_in_one_line(game, changes, message):
    with pytest.raises(ArenaError) as error_info:
        plan_job(GAMES[game], None, changes)
    assert message in str(error_info.value) and "\n" not in str(error_info.value)


@pytest.mark.parametrize("game", list(GAMES))
def test_recipe_defaults_are_valid_and_described(game):
    for recipe in list_recipes(GAMES[game], {}):
        settings = recipe.settings
        assert settings.apply_changes(settings.to_dict()) == settings
        for field in msgspec.inspect.type_info(type(settings)).fields:
            assert field.type.extra_json_schema["description"]


def test_a_recipe_with_an_invalid_default_is_refused(monkeypatch):
    recipe = get_agent_specs("snake").recipes[0]
    recipe = replace(recipe, settings=replace(recipe.settings, gamma=2))
    monkeypatch.setattr("agents.training.job.get_agent_specs", lambda _: AgentSpecs((recipe,)))
    with pytest.raises(ArenaError, match="gamma"):
        plan_job(SNAKE)


def test_a_multiplayer_game_without_recipes_is_refused(monkeypatch):
    for module in ("agents.training.job", "agents.catalog"):
        monkeypatch.setattr(f"{module}.get_agent_specs", lambda _: AgentSpecs(()))
    with pytest.raises(ArenaError, match="duel has no training recipes"):
        plan_job(GAMES["duel"])


def test_planning_and_listing_do_not_import_torch():
    script = (
        "import sys; from game.catalog import GAMES\n"
        "from agents.services.trainer import SubprocessTrainer, plan_job\n"
        "for spec in GAMES.values(): SubprocessTrainer().list_recipes(spec), plan_job(spec)\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("recipe", "agent", "message"),
    [("q-learning", "champion", "cannot start --from"), ("model", "solver", "is not a network")],
)
def test_an_unusable_initial_agent_is_refused(recipe, agent, message):
    with pytest.raises(ArenaError, match=message):
        TrainingRun(plan_job(GAMES["frozenlake"], recipe, start_from=agent))
