"""Behavior cloning of a person's stored games.

A clone has no budget or run directory, so it is not a Learner.
"""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from gymnasium.spaces import Box, Space, flatdim, flatten

from agents.policies.mlp import make_policy, save_policy
from agents.storage import names, paths
from agents.training.job import find_recipe
from agents.training.requirements import require_train_extra
from game.core.errors import ArenaError
from game.core.options import Options
from game.core.simulation import replay_actions
from game.core.spec import GameSpec
from game.records.ledger import Ledger
from game.records.names import validate_player_name
from game.records.replay import Replay
from game.records.setup import Setup
from game.runtime.shell_quoting import format_command

MIN_GAMES = 5
MAX_GAMES = 500  # the newest are used
MAX_MOVES_PER_GAME = 5_000
TARGET_MOVE_COUNT = 100_000  # no further game is loaded once the dataset has this many moves
MAX_DATASET_SIZE = 2**26  # in numbers. Large observations lower the two limits on moves.
BOX_TOLERANCE = 0.1  # the fraction of its range within which a Box action counts as agreeing
HOLDOUT_INTERVAL = 5  # one game in this many is held out

_HIDDEN_SIZES = (64, 64)
_UPDATE_COUNT, _BATCH_SIZE, _LEARNING_RATE = 1500, 256, 5e-3
_GROUP_LASSO = 3e-3


class Demonstrations(NamedTuple):
    """Each array has a row per move."""

    observations: np.ndarray
    masks: np.ndarray
    actions: np.ndarray
    is_change: np.ndarray  # True where the action differs from the previous one


class CloneReport(NamedTuple):
    name: str
    training_game_count: int
    holdout_game_count: int
    accuracy: float  # on the held-out games
    accuracy_on_changes: float | None  # more informative, since repeats are easy to predict

    def __str__(self) -> str:
        count = self.holdout_game_count
        holdout = "1 other game" if count == 1 else f"{count} others"
        text = (
            f"{self.name} studied {self.training_game_count} games. "
            f"In {holdout} it agrees with {self.accuracy:.1%} of the moves"
        )
        if self.accuracy_on_changes is None:
            return f"{text}."
        return f"{text}, and with {self.accuracy_on_changes:.1%} of those that changed course."


def clone_player(
    spec: GameSpec, player: str, name: str | None, overwrite: bool = False
) -> CloneReport:
    """Reserve `name`, or an unused name if it is None, and train a clone under it."""
    stem = f"{validate_player_name(player)} clone"
    with names.reserve_name(spec, name, stem=stem, overwrite=overwrite) as reservation:
        return train_clone(spec, player, reservation.name)


def train_clone(spec: GameSpec, player: str, name: str) -> CloneReport:
    """Train a clone of `player` and save it as `name`, which the caller has reserved.

    It has the default recipe's observation, so that `arena train --from` can continue from it.
    """
    require_train_extra()
    if spec.is_multiplayer:
        raise ArenaError(f"Only single-player games can be cloned, and {spec.id} is multiplayer.")
    start_time, player = time.monotonic(), validate_player_name(player)
    recipe = find_recipe(spec, None)
    # People use absolute controls, with biases such as "horizontal first" that relative ones hide.
    options = {key: value for key, value in recipe.options.items() if key != "controls"}
    learner_options = spec.split_options(spec.resolve_options(options))[1]
    rules, games = _load_games(spec, player, learner_options)
    holdout_slice = slice(HOLDOUT_INTERVAL // 2, None, HOLDOUT_INTERVAL)
    holdout_games, training_games = games[holdout_slice], games
    del training_games[holdout_slice]

    # Importing PyTorch is slow, so it follows the validation.
    from agents.algorithms.supervised import SupervisedTrainer

    dataset, action_space = _concatenate_games(training_games), spec.action_space(rules)
    has_rows = getattr(recipe.settings, "has_per_action_rows", False)
    row_axis = [flatdim(action_space)] if has_rows else []
    trainer = SupervisedTrainer(
        dataset.observations.reshape(len(dataset.actions), *row_axis, -1),
        # A discrete action is one-hot in each dimension, so each has its argmax in one softmax.
        np.array([flatten(action_space, action) for action in dataset.actions]),
        _HIDDEN_SIZES,
        seed=0,
        thread_count=1,
        loss="squared" if isinstance(action_space, Box) else "cross-entropy",
        group_lasso=_GROUP_LASSO,
    )
    batch_size = _BATCH_SIZE // 4 if row_axis else _BATCH_SIZE  # a row per action costs more
    trainer.fit_with_decay(_UPDATE_COUNT, batch_size, _LEARNING_RATE)
    is_masked = not isinstance(action_space, Box) and getattr(recipe.settings, "is_masked", False)
    policy = make_policy(spec, rules | learner_options, trainer.get_network(), masked=is_masked)
    save_policy(
        policy,
        paths.get_user_agent_path(spec, name),
        seconds=round(time.monotonic() - start_time, 1),
        about=f"A clone of {player}, from {len(training_games)} games"
        + (", with illegal and fatal moves masked." if is_masked else "."),
        recipe="clone",
        command=format_command("arena", "clone", spec.id, "--player", player),
        steps=len(dataset.actions),
    )
    holdout = _concatenate_games(holdout_games)
    predictions = policy.predict(holdout.observations, holdout.masks).actions
    is_correct = _compare_actions(action_space, predictions, holdout.actions)
    return CloneReport(
        name,
        len(training_games),
        len(holdout_games),
        float(is_correct.mean()),
        float(is_correct[holdout.is_change].mean()) if holdout.is_change.any() else None,
    )


def _compare_actions(space: Space, predictions: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """Return, for each move, whether the prediction agrees in every dimension."""
    tolerance = np.zeros(())
    if isinstance(space, Box):
        ranges = space.high.astype(float) - space.low
        tolerance = BOX_TOLERANCE * np.where(np.isfinite(ranges), ranges, np.ptp(actions, axis=0))
    return (abs(predictions - actions) <= tolerance).reshape(len(actions), -1).all(axis=1)


def _load_games(
    spec: GameSpec, player: str, learner_options: Options
) -> tuple[dict, list[Demonstrations]]:
    """Return the most frequent rules, and the games with the most frequent spaces."""
    entries = [
        (replay, index)
        for replay, index in Ledger().iterate_games(spec.id, player, MAX_GAMES)
        if spec.seat_count(replay.setup.rules) == 1
    ]
    shapes = [
        (
            spec.get_observation_shape({**replay.setup.rules, **learner_options}),
            spec.action_space(replay.setup.rules),
        )
        for replay, _ in entries
    ]
    modal_shape = max(shapes, key=shapes.count, default=((), None))
    matching = [entry for entry, shape in zip(entries, shapes, strict=True) if shape == modal_shape]
    if (missing_count := MIN_GAMES - len(matching)) > 0:
        if not entries:
            Setup.from_spec(spec, spec.rules()).require_reproducible("clone")
        qualifier = " on one size of board" if len(matching) < len(entries) else ""
        raise ArenaError(
            f"A clone needs {MIN_GAMES} games of {spec.title}{qualifier} with no hints, and "
            f"{player} has {len(matching)}. Play {missing_count} more."
        )
    games: list[Demonstrations] = []
    max_move_count = MAX_DATASET_SIZE // math.prod(modal_shape[0])
    target_count = min(TARGET_MOVE_COUNT, max_move_count)
    max_game_moves = min(MAX_MOVES_PER_GAME, max_move_count // MIN_GAMES)
    for replay, index in matching:
        if len(games) < MIN_GAMES or sum(len(game.actions) for game in games) < target_count:
            games.append(_extract_demonstrations(replay, index, learner_options, max_game_moves))
    all_rules = [dict(replay.setup.rules) for replay, _ in matching]
    return max(all_rules, key=all_rules.count), games


def _extract_demonstrations(
    replay: Replay, player_index: int, learner_options: Options, max_moves: int
) -> Demonstrations:
    simulation, rows = replay.make_simulation([learner_options]), []
    actions = replay.players[player_index].actions
    for move in replay_actions(simulation, [actions], stop=max_moves):
        turn = simulation.get_turn(0)
        is_change = move > 0 and not np.array_equal(actions[move], actions[move - 1])
        rows.append((turn.observation, turn.legal, actions[move], is_change))
    return Demonstrations(*map(np.array, zip(*rows, strict=True)))


def _concatenate_games(games: Sequence[Demonstrations]) -> Demonstrations:
    return Demonstrations(*map(np.concatenate, zip(*games, strict=True)))
