"""The setup screen's agent list, card, preview and modes, and agents' name tags."""

import shutil

import pytest

from agents.storage import paths
from game.catalog import GAMES
from game.draw import theme
from game.ui.choices import SetupChoices
from game.ui.scenes.setup import SetupScene
from game.ui.widgets.base import Label
from game.ui.widgets.board import BoardWidget
from game.ui.widgets.ladder import AgentProfile, Ladder

SNAKE = GAMES["snake"]


@pytest.fixture
def open_setup(open_window):
    def open_scene(game, mode="versus", preset=None):
        driver = open_window()
        driver.stack.push(SetupScene(driver.context, GAMES[game], mode, preset))
        return driver.wait_for_tasks()

    return open_scene


def find_widget(driver, widget_type):
    return next(widget for widget in driver.scene.get_widgets() if isinstance(widget, widget_type))


def change_value(driver, label, keys="right"):
    driver.scene.focus = label
    driver.press_keys(keys).run_frame()


def load_preview_state(driver):
    driver.render_frame()
    return driver.wait_for_tasks().scene.preview.state


@pytest.mark.parametrize("game", GAMES)
def test_every_shipped_agent_is_in_sight_and_can_be_clicked(open_setup, game):
    driver = open_setup(game)
    rows = find_widget(driver, Ladder).rows
    assert [info for info, _ in rows] == driver.scene.agent_infos
    for info, area in rows:
        driver.click(area.center).render_frame()
        assert driver.scene.agents == [info.name]
        assert find_widget(driver, AgentProfile).agent == info


def test_a_long_list_scrolls_to_the_selected_agent(open_setup):
    paths.get_user_directory(SNAKE).mkdir(parents=True)
    for index in range(12):
        path = paths.get_user_agent_path(SNAKE, f"mine {index:02}")
        shutil.copyfile(paths.get_shipped_path(SNAKE, "rookie"), path)
    driver = open_setup("snake")
    assert "mine 11" not in [info.name for info, _ in find_widget(driver, Ladder).rows]
    change_value(driver, "Opponent", "left left")
    assert driver.scene.agents == ["mine 11"] == [find_widget(driver, Ladder).rows[-1][0].name]


def test_the_technical_card_is_one_key_away(open_setup):
    driver = open_setup("snake").press_keys("i")
    rows = driver.scene.rows
    assert "PPO" in rows["Method and help"] and "--recipe rookie" in rows["Command"]
    assert (rows["Training"], rows["Score"]) == ("66,560 steps", "8.4 apples on average")
    assert driver.press_keys("i").screen_name == "Setup"


@pytest.mark.parametrize(
    ("game", "label", "get_size", "expected"),
    [
        ("snake", "Board", lambda state: state.size, (12, 15)),
        ("duel", "Board", lambda state: state.size, (12, 15)),
        ("frozenlake", "Lake", lambda state: len(state.rows), (4, 8)),
    ],
)
def test_the_preview_follows_the_chosen_board(open_setup, game, label, get_size, expected):
    driver = open_setup(game)
    initial_state = load_preview_state(driver)
    change_value(driver, label)
    assert (get_size(initial_state), get_size(load_preview_state(driver))) == expected


def test_modes_combine_in_the_dialog_and_reach_the_match(open_setup):
    driver = open_setup("snake", "play").click("Modes")
    initial_state = load_preview_state(driver)
    change_value(driver, "Wrap around")
    change_value(driver, "Portals")
    assert load_preview_state(driver) != initial_state
    driver.press_keys("enter").wait_for_tasks()
    assert driver.screen_name == "Setup"
    assert SNAKE.list_modes(driver.click("Start").scene.setup.rules) == ["wrap", "portals"]


def test_the_footer_offers_start_only_where_enter_starts(open_setup):
    driver = open_setup("snake", "play")
    assert driver.get_footer()["Start"] == "Enter"
    driver.scene.focus = "Modes"
    assert "Start" not in driver.get_footer()
    assert driver.press_keys("enter").screen_name == "ModePicker"


def test_a_take_over_hides_the_agents_face(open_window, monkeypatch):
    drawn_faces = []
    monkeypatch.setattr("game.ui.widgets.board.draw_face", lambda *a: drawn_faces.append(a[-1]))
    driver = open_window("watch", "snake", agents=("rookie",)).wait_for_tasks()
    driver.press_keys("t").render_frame()
    assert drawn_faces == []
    driver.press_keys("b").render_frame()
    assert drawn_faces == ["rookie"]


def test_a_sprint_that_the_board_cannot_hold_is_turned_off(open_window):
    choices = SetupChoices(open_window().context, SNAKE)
    for name, value in {"goal": 50, "wrap": True, "size": 6}.items():
        choices.set_value(name, value)
    assert choices.setup.canonical_rules == {"size": 6, "moves": None, "wrap": True}
    goal_selector, *_ = choices.build_mode_selectors(choices.context.painter.bounds)
    assert (goal_selector.value, list(goal_selector.values)) == (None, [None, 10, 25])


def test_a_preset_fixes_its_rules_and_keeps_its_own_choices(open_setup):
    (sprint,) = (preset for preset in SNAKE.presets if preset.rules)
    driver = open_setup("snake", preset=sprint)
    assert find_widget(driver, Ladder).score_title == "Mean moves and rating"
    change_value(driver, "Board")
    assert driver.scene.setup.canonical_rules == {"size": 15, "moves": None, "goal": 25}
    assert SetupChoices(driver.context, SNAKE).setup.rules == SNAKE.rules()


@pytest.mark.parametrize("screen", ["versus", "watch"])
@pytest.mark.parametrize(("agent", "has_note"), [("expert", True), ("explorer", False)])
def test_an_untrained_mode_is_noted_during_the_game(open_window, screen, agent, has_note):
    driver = open_window(screen, "snake", {"walls": True}, agents=(agent,))
    widgets = driver.scene.get_widgets()
    texts = [widget.text for widget in widgets if isinstance(widget, Label)]
    texts += [paragraph.text for paragraph in getattr(widgets[0], "paragraphs", ())]
    assert any(f"{agent} never trained on Blocks" in text for text in texts) is has_note


def test_each_tagline_fits_a_races_name_tag_in_the_smallest_window(open_window):
    driver = open_window("versus", "snake", agents=("rookie",))
    board_widget = [w for w in driver.scene.get_widgets() if isinstance(w, BoardWidget)][1]
    assert board_widget.board.agents[0].face == "rookie"
    for spec in (spec for spec in GAMES.values() if not spec.is_multiplayer):
        for agent in driver.context.agent_provider.list_agents(spec, spec.rules()):
            width = driver.context.painter.measure_text(agent.tagline, theme.SMALL)
            assert width <= board_widget.area.w - 64, agent.tagline
