import json
from statistics import fmean

import pytest

from agents.evaluation.evaluate import evaluate_agent
from agents.loading import find_rule_mismatch, list_agents
from agents.snake.variants import list_mode_opponents
from agents.specs.learners.ppo import parse_mix_entry
from game.core.seeds import FIRST_TEST_SEED
from game.snake.spec import SNAKE

SEEDS = range(FIRST_TEST_SEED, FIRST_TEST_SEED + 40)


def get_outcomes(agent, **options):
    return [result.outcome for result in evaluate_agent(SNAKE, agent, SNAKE.rules(options), SEEDS)]


@pytest.mark.parametrize("mode", ["wrap=true", "apples=5", "walls=true", "portals=true"])
def test_the_mode_opponents_differ_in_strength(mode):
    scout, ranger, explorer = (
        fmean(outcome.score for outcome in get_outcomes(agent, **parse_mix_entry(mode)))
        for agent in ("scout", "ranger", "explorer")
    )
    assert 25 < scout < ranger < explorer
    assert explorer > 55


def test_the_sprinter_is_faster_than_the_champion():
    sprinter, champion = (
        fmean(outcome.moves for outcome in get_outcomes(agent, goal=25))
        for agent in ("sprinter", "champion")
    )
    assert 180 < sprinter < 0.9 * champion


@pytest.mark.parametrize("agent", ["scout", "ranger", "explorer", "sprinter"])
def test_the_mode_opponents_finish_most_sprints(agent):
    assert fmean(outcome.ending == "goal" for outcome in get_outcomes(agent, goal=25)) > 0.75


def test_only_untrained_modes_are_reported():
    rules = SNAKE.rules({"wrap": True, "portals": True, "goal": 25})
    untrained_modes = {info.name: info.untrained_modes for info in list_agents(SNAKE, rules)}
    assert untrained_modes["champion"] == ("wrap", "portals")
    assert untrained_modes["explorer"] == untrained_modes["solver"] == ()
    assert find_rule_mismatch(SNAKE, "ranger", SNAKE.rules({"walls": 1, "apples": 5})) is None
    assert find_rule_mismatch(SNAKE, "expert", SNAKE.rules({"walls": True})) == (
        "expert was trained with walls=false, but plays with walls=true."
    )


@pytest.mark.parametrize(
    "mode", ["wrap=true", "apples=2", "walls=true", "portals=true", "goal=25", "portals=1+goal=7"]
)
def test_the_mode_opponents_have_no_rule_mismatch_in_their_modes(mode):
    rules = SNAKE.rules(parse_mix_entry(mode))
    mismatches = {find_rule_mismatch(SNAKE, name, rules) for name in list_mode_opponents(rules)}
    assert mismatches == {None}


def test_a_goal_is_a_rule_mismatch_only_if_training_always_had_one():
    assert find_rule_mismatch(SNAKE, "expert", SNAKE.rules({"goal": 25})) is None
    assert "goal=25/50" in find_rule_mismatch(SNAKE, "sprinter", SNAKE.rules())


def test_a_mix_entry_combines_options():
    assert parse_mix_entry("wrap=on+step_reward=-1e+2") == {"wrap": "on", "step_reward": "-1e+2"}


def test_eval_reports_the_moves_of_a_sprint(arena):
    arguments = ["eval", "snake", "--agent", "expert", "--episodes", 4, "-o", "goal=3"]
    report = json.loads(arena(*arguments, "--json").out)
    mean_moves = fmean(episode["moves"] for episode in report["episodes"])
    assert report["sprint"] == {"goal": 3, "finished": 4, "mean_moves": mean_moves}
    assert f"4 of 4 reached 3, in {mean_moves:.1f} moves" in arena(*arguments).out
