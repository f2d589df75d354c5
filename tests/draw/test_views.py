"""Contract tests for the view of every game in the catalog."""

import subprocess
import sys
from functools import cache
from itertools import pairwise, product

import numpy as np
import pygame
import pytest

from game.catalog import GAMES
from game.draw import surface_cache, theme
from game.draw.effects import ANIMATION_END
from game.draw.view import NO_OVERLAY, ObservationView, Overlay
from game.draw.view_loading import load_view

for_each_game = pytest.mark.parametrize("spec", GAMES.values(), ids=GAMES)
SENTINEL_COLOR = (255, 0, 255)


@cache
def play_random_episode(game_id):
    """Return every state of one episode of uniformly random actions."""
    spec, rng = GAMES[game_id], np.random.default_rng(1)
    simulation = spec.make_simulation(spec.rules())
    simulation.reset(1)
    states = [simulation.get_state()]
    action_count = spec.count_actions(spec.rules())
    while seats := simulation.active_seats:
        simulation.step({seat: int(rng.integers(action_count)) for seat in seats})
        states.append(simulation.get_state())
    return states


def render_frame(
    view, previous_state, state, interpolation=ANIMATION_END, overlay=NO_OVERLAY, size=(240, 200)
):
    surface = pygame.Surface(size, depth=32)
    surface.fill(SENTINEL_COLOR)
    view.draw(surface, previous_state, state, interpolation, overlay)
    return pygame.surfarray.array3d(surface)


def test_drawing_previews_does_not_import_numba():
    script = """
import sys, pygame
from game.catalog import GAMES
from game.draw.view_loading import load_view
for view in (load_view(spec) for spec in GAMES.values()):
    view.draw(pygame.Surface((64, 64)), view.get_preview_state(), view.get_preview_state(), 3)
sys.exit("numba" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@for_each_game
@pytest.mark.parametrize("size", [(1, 1), (17, 9), (90, 300), (401, 233)])
def test_view_fills_any_surface(spec, size):
    view, states = load_view(spec), play_random_episode(spec.id)
    overlay = Overlay(
        selected_piece=0, action_labels={0: "50%"}, best_action=1, plan=[0, 1], ghost=states[0]
    )
    for previous_state, state in [(view.get_preview_state(),) * 2, states[:2], states[-2:]]:
        for interpolation in (0, 0.5, 1.2):
            image = render_frame(view, previous_state, state, interpolation, overlay, size)
            assert not (image == SENTINEL_COLOR).all(axis=2).any()


@for_each_game
def test_frame_is_independent_of_earlier_frames(spec):
    states, rng = play_random_episode(spec.id), np.random.default_rng(0)
    reused_view = load_view(spec)
    for _ in range(12):
        index = rng.integers(1, len(states))
        previous_index = rng.choice([index - 1, rng.integers(len(states))])
        overlay = Overlay(theme.get_player_colors([rng.choice(["human", "agent"]), "agent"]))
        frame = (states[previous_index], states[index], rng.uniform(0, 1.5), overlay)
        assert np.array_equal(
            render_frame(reused_view, *frame), render_frame(load_view(spec), *frame)
        )


@for_each_game
def test_effects_finish_by_animation_end(spec):
    view, states = load_view(spec), play_random_episode(spec.id)
    for transition in (states[:2], states[-2:]):
        assert np.array_equal(
            render_frame(view, *transition, ANIMATION_END), render_frame(view, *transition, 50)
        )
    assert not np.array_equal(
        render_frame(view, *states[-2:], 0.2), render_frame(view, *states[-2:])
    )


@for_each_game
@pytest.mark.parametrize("field", ["colors", "action_labels", "best_action", "ghost"])
def test_each_overlay_field_changes_the_frame(spec, field):
    view, states = load_view(spec), play_random_episode(spec.id)
    values = {
        "colors": [theme.AGENT] * 2,
        "action_labels": {1: "87%"},
        "best_action": 1,
        "ghost": states[-1],
    }
    image = render_frame(view, states[0], states[0], overlay=Overlay(**{field: values[field]}))
    assert not np.array_equal(image, render_frame(view, states[0], states[0]))


@for_each_game
def test_key_and_idle_actions_are_in_the_action_space(spec):
    view, start_state = load_view(spec), play_random_episode(spec.id)[0]
    keys = view.controls.keys
    for piece, action in product(range(len(view.get_pieces(start_state))), keys.values()):
        assert 0 <= piece * len(keys) + action < spec.count_actions(spec.rules())
    idle_action = view.get_idle_action(start_state, 0)
    assert (
        idle_action is None
        if spec.turn_based
        else 0 <= idle_action < spec.count_actions(spec.rules())
    )


@for_each_game
def test_only_the_last_move_plays_an_ending_sound(spec):
    view = load_view(spec)
    sounds = [view.get_sound(*transition) for transition in pairwise(play_random_episode(spec.id))]
    assert sounds[-1] in ("hit", "lose", "win")
    assert not {"lose", "win"} & set(sounds[:-1])


@for_each_game
def test_labeled_observation_covers_every_element(spec):
    view = load_view(spec)
    if not isinstance(view, ObservationView):
        pytest.skip("the view does not implement ObservationView")
    choices_by_option = {
        option.name: option.choices for option in spec.learner_options if option.choices
    }
    for choice in product(*choices_by_option.values()):
        options = spec.resolve_options(dict(zip(choices_by_option, choice, strict=True)))
        shape = spec.get_observation_shape(options)
        observation = np.arange(np.prod(shape), dtype=float)
        components = view.label_observation(observation.reshape(shape), options, 0)
        arrays = [component for component in components.values() if not isinstance(component, str)]
        assert all(np.ndim(component) <= 2 for component in arrays)
        assert set(np.concatenate([np.ravel(component) for component in arrays])) == set(
            observation
        )


@for_each_game
def test_resizing_stays_within_the_cache_limit(spec, monkeypatch):
    small_cache = surface_cache.SurfaceCache(max_bytes=600_000)
    monkeypatch.setattr(surface_cache, "surface_cache", small_cache)
    view = load_view(spec)
    for side in range(200, 260, 6):
        render_frame(view, view.get_preview_state(), view.get_preview_state(), size=(side, side))
    byte_count = sum(image.width * image.height * 4 for image in small_cache.entries.values())
    assert 0 < byte_count <= 600_000
