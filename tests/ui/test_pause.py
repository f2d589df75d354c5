"""Pausing, leaving a game in progress, and the result that is stored."""

import pygame
import pytest

from game.catalog import GAMES
from game.control import match_controller
from game.draw import labels
from game.records.challenge import Challenge
from game.records.ledger import Ledger
from game.records.replay import verify_replay
from game.records.setup import Setup

COUNTDOWN_SECONDS = 1.55


@pytest.mark.parametrize("key", ["esc", "r"])
@pytest.mark.parametrize(
    ("screen", "game", "keys"),
    [
        ("play", "snake", "up"),
        ("play", "park", "down"),
        ("versus", "mountaincar", "left"),
        ("watch", "snake", "t down"),
    ],
)
def test_one_key_never_ends_a_game_in_progress(
    open_window, get_stored_results, screen, game, keys, key
):
    driver = open_window(screen, game).press_keys(keys).advance_time(0.1)
    scene = driver.scene
    actions = list(scene.episode.actions[0])
    assert driver.press_keys(key).advance_time(3).screen_name == "Pause"
    assert scene.episode.actions[0] == actions != []
    assert driver.press_keys("esc").scene is scene
    assert driver.press_keys(f"{key} enter").scene is scene
    assert get_stored_results() == []
    driver.press_keys(f"{key} l").advance_time(0.1).close()
    assert get_stored_results()[0].outcome.ending == "quit"


def test_both_boards_are_covered_until_the_countdown(open_window):
    driver = open_window("versus", "snake", agents=("random",)).press_keys("up").advance_time(0.1)
    boards = driver.scene.boards
    driver.post_event(pygame.WINDOWFOCUSLOST)
    assert [board.is_covered for board in boards] == [True, True]
    driver.press_keys("p")
    assert [board.is_covered for board in boards] == [False, False]


@pytest.mark.parametrize(("pause_count", "is_assisted"), [(3, False), (4, True)])
def test_more_than_three_pauses_is_assistance(
    open_window, get_stored_results, pause_count, is_assisted
):
    driver = open_window("play", "snake", {"size": 30}, seed=1).press_keys("up").advance_time(0.1)
    for index in range(pause_count):
        driver.post_event(pygame.WINDOWFOCUSLOST) if index % 2 else driver.press_keys("esc")
        driver.press_keys("p").advance_time(COUNTDOWN_SECONDS)
    driver.wait_until("Results").press_keys("r up").wait_until("Results")
    assert [game.ranked for game in get_stored_results()] == [not is_assisted, True]


@pytest.mark.parametrize(("game", "action"), [("mountaincar", 2), ("cartpole", 1)])
@pytest.mark.parametrize("is_released", [False, True])
def test_a_key_held_through_a_pause_acts_until_it_is_released(
    open_window, game, action, is_released
):
    driver = open_window("play", game)
    driver.send_key_event(pygame.KEYDOWN, "right")
    actions = driver.advance_time(0.05).scene.episode.actions[0]
    driver.press_keys("p")
    if is_released:
        driver.send_key_event(pygame.KEYUP, "right")
    driver.press_keys("p").wait_until(lambda: len(actions) == 3)
    assert (actions == [action] * 3) is not is_released


@pytest.mark.parametrize("keys", ["esc l", "r r", "close"])
def test_leaving_a_decided_round_keeps_the_win(open_window, get_stored_results, keys):
    driver = open_window("versus", "cartpole", agents=("random",), seed=4).press_keys("left")
    scene = driver.scene
    solver = driver.context.agent_provider.load_entrant(
        scene.spec, "solver", scene.setup.rules
    ).player
    human_episode, agent_episode = scene.controller.match.episodes
    while not agent_episode.finished or len(human_episode.actions[0]) <= len(
        agent_episode.actions[0]
    ):
        driver.press_keys(("left", "right")[solver.act(human_episode.get_turn(0))]).run_frame()
    for _ in range(3):  # the fourth pause is not resumed, so it is not assistance
        driver.press_keys("p p").run_frame()
    driver.post_event(pygame.QUIT) if keys == "close" else driver.press_keys(keys)
    if keys == "esc l":
        assert driver.wait_until("Results").scene.headline == "You win!"
    human, agent = get_stored_results()
    assert (human.outcome.ending, human.verdict, agent.verdict) == ("quit", "win", "loss")
    assert not human.ranked
    assert Ledger().get_beaten_agents(human.setup, "Player") == {"random"}
    verify_replay(Ledger().get_replay(human.id))


@pytest.mark.parametrize("key", ["esc", "close"])
def test_a_loss_is_stored_when_the_fast_forward_is_skipped(
    open_window, get_stored_results, monkeypatch, key
):
    monkeypatch.setattr(match_controller, "FINISH_TIMEOUT_SECONDS", 0)
    driver = open_window("versus", "snake", {"size": 30}, agents=("solver",), seed=1).press_keys(
        "up"
    )
    driver.wait_until(lambda: driver.scene.episode.finished)
    driver.post_event(pygame.QUIT) if key == "close" else driver.press_keys(key)
    human, agent = get_stored_results()
    assert (human.verdict, human.ranked) == ("loss", True)
    assert (agent.verdict, agent.outcome.ending, agent.ranked) == ("win", "walkover", False)
    verify_replay(Ledger().get_replay(human.id))


def test_a_two_person_duel_that_was_abandoned_has_no_result(open_window, get_stored_results):
    driver = (
        open_window("versus", "duel", second_player="Sam", rounds=3)
        .press_keys("w down")
        .advance_time(1.7)
    )
    assert driver.press_keys("r r").scene.round_number == 1
    assert [game.verdict for game in get_stored_results()] == [None, None]


def test_a_duels_loser_is_displayed_with_no_length(open_window):
    driver = (
        open_window("versus", "duel", second_player="Sam", rounds=1)
        .press_keys("w left")
        .wait_until("Results")
    )
    outcomes = [record.outcome for record in driver.scene.replay.players]
    scores = sorted(labels.format_outcome_score(GAMES["duel"], outcome) for outcome in outcomes)
    assert scores == [str(max(outcome.score for outcome in outcomes)), "Out"]


def test_a_resumed_challenge_keeps_its_round_numbers(open_window, get_stored_results):
    code = Challenge(Setup.from_spec(GAMES["snake"], {"size": 8}), 1_234_500, 5).code
    driver = open_window(code=code).click("Play").wait_for_tasks()
    for _ in range(3):
        driver.press_keys("up").wait_until("Results").press_keys("r")
    scene = driver.press_keys("esc").click("Play").wait_for_tasks().scene
    assert (scene.series.format_standing(scene.round_number), scene.seed) == (
        "Round 4 of 5",
        1_234_503,
    )
    assert driver.press_keys("up").advance_time(0.1).press_keys("r r").scene.seed == 1_234_503
    driver.press_keys("up").wait_until("Results").press_keys("r up").wait_until("Results")
    replay = Ledger().get_replay(get_stored_results()[-1].id)
    assert (replay.round_number, replay.round_count, driver.scene.series.is_over) == (5, 5, True)
    assert driver.press_keys("r").scene.seed == 1_234_500


def test_a_clipboard_error_is_a_notice(open_window, monkeypatch):
    def raise_error(*arguments):
        raise pygame.error("Access is denied")

    monkeypatch.setattr(pygame.scrap, "get_text", raise_error)
    monkeypatch.setattr(pygame.scrap, "put_text", raise_error)
    driver = open_window().click("Daily challenge").press_keys("c").click("Type a code")
    driver.send_key_event(pygame.KEYDOWN, "v", pygame.KMOD_CTRL)
    assert driver.screen_name == "CodePrompt"
    assert ["clipboard" in notice for notice in driver.context.notices] == [True, True]
