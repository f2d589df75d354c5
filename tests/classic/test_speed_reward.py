import pytest

from game.classic.spec import MOUNTAINCAR


def test_speed_reward_changes_the_reward_but_not_the_score():
    env = MOUNTAINCAR.make_env({"speed_reward": 7})
    env.reset(seed=0)
    for step_count in range(1, 21):
        (_, speed), reward, _, _, info = env.step(0)
        assert reward == pytest.approx(-1 + 100 * abs(speed), abs=1e-5) and reward > -1
        assert info["score"] == -step_count


def test_a_recipe_that_ignores_rewards_refuses_speed_reward(arena):
    result = arena("train", "mountaincar", "--recipe", "model", "--set", "speed_reward=1")
    assert result.status == 2 and "speed_reward" in result.err
