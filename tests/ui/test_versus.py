import pygame

from game.records.ledger import Ledger
from game.records.replay import verify_replay
from game.snake.state import Direction


def test_a_race_stores_both_results_on_one_seed(open_window, get_stored_results):
    driver = open_window("versus", "snake", {"size": 6}, agents=("solver",))
    driver.press_keys("up").wait_until("Results")
    human, agent = get_stored_results()
    assert (human.seed, human.match) == (agent.seed, agent.match)
    assert (human.verdict, agent.player, agent.score) == ("loss", "solver", 33)
    assert driver.scene.headline == "solver wins"


def test_the_agents_turn_based_board_is_covered_until_the_human_finishes(
    open_window, optimal_park_keys
):
    driver = open_window("versus", "park", agents=("random",)).press_keys("down up").advance_time(3)
    board, episode = driver.scene.boards[1], driver.scene.controller.match.episodes[1]
    assert board.is_covered
    assert episode.actions == [[]]
    driver.press_keys(optimal_park_keys).advance_time(0.5)
    assert not board.is_covered
    assert episode.actions != [[]]


def test_winning_marks_the_ladder_agent_as_beaten(open_window, optimal_park_keys):
    driver = (
        open_window("versus", "park", agents=("random",))
        .press_keys(optimal_park_keys)
        .wait_until("Results")
    )
    assert driver.scene.headline == "You win!"
    assert driver.press_keys("esc 3").scene.beaten_agents == {"random"}


def test_each_round_has_a_new_seed_and_a_decided_match_ends_early(open_window, get_stored_results):
    driver = open_window("versus", "snake", {"size": 6}, agents=("solver",), rounds=3)
    assert driver.press_keys("up").wait_until("Results").scene.headline == "solver wins the round"
    assert (
        driver.press_keys("enter up").wait_until("Results").scene.headline
        == "solver wins the match"
    )
    assert len({game.seed for game in get_stored_results()}) == 2
    assert len({game.match for game in get_stored_results()}) == 1


def test_resigning_loses_the_round_even_when_ahead(open_window, get_stored_results):
    driver = open_window("versus", "mountaincar", agents=("random",))
    driver.press_keys("left").advance_time(0.3).press_keys("esc l").wait_until("Results")
    human, agent = get_stored_results()
    assert human.score > agent.score
    assert (human.outcome.ending, human.verdict) == ("quit", "loss")


def test_closing_the_window_while_the_agent_plays_stores_a_loss(open_window, get_stored_results):
    driver = open_window("versus", "snake", {"size": 6}, agents=("solver",)).press_keys("up")
    driver.wait_until(lambda: driver.scene.episode.finished).post_event(pygame.QUIT)
    human, agent = get_stored_results()
    assert (human.verdict, agent.outcome.ending) == ("loss", "won")


def test_two_humans_duel_with_wasd_against_the_arrows(open_window, get_stored_results):
    driver = open_window("versus", "duel", second_player="Kay's friend", rounds=1)
    driver.press_keys("w down").wait_until("Results")
    replay = Ledger().get_replay(get_stored_results()[0].id)
    assert [record.actions[0] for record in replay.players] == [Direction.UP, Direction.DOWN]
    assert [record.name for record in replay.players] == ["Player", "Kay's friend"]
    verify_replay(replay)


def test_the_duel_menu_starts_a_round_between_two_agents(open_window, get_stored_results):
    driver = open_window().click("Duel").press_keys("left enter").wait_for_tasks()
    driver.press_keys("+ " * 8).wait_until("Results")
    assert [game.kind for game in get_stored_results()] == ["agent", "agent"]


def test_a_bot_that_raises_forfeits_by_name(open_window, get_stored_results, tmp_path):
    bot = tmp_path / "bot.py"
    bot.write_text("class Broken:\n    def act(self, turn):\n        raise KeyError('oops')\n")
    driver = open_window("versus", "snake", agents=(f"{bot}:Broken",)).press_keys("up")
    driver.wait_until(lambda: driver.scene.result, seconds=10_000)
    assert [game.verdict for game in get_stored_results()] == ["win", "loss"]
    assert "bot.py:Broken" in "".join(driver.context.notices)


def test_an_unknown_agent_is_reported_to_the_command(open_window):
    driver = open_window("versus", "snake", agents=("nobody",))
    assert driver.stack.scenes == []
    assert "Unknown snake agent 'nobody'" in str(driver.context.failure)
