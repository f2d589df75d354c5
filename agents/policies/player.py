"""Adapts a `Policy` to the `Player` interface."""

from typing import Any

import numpy as np

from agents.policies.actions import compute_probabilities
from agents.policies.policy import Policy
from agents.policies.predictor import Predictor
from agents.policies.seat import SeatState
from agents.policies.trained_rules import describe_rule_mismatch
from game.catalog import get_game
from game.core.options import Options
from game.core.player import Action, ActionAnalysis, History, ManagedPlayer, Turn
from game.core.spec import GameSpec

_MAX_SEAT_STATES = 8  # an evicted state is recomputed from `Turn.history`


class PolicyPlayer(ManagedPlayer):
    """Plays the greedy action, or with `sample` one drawn from `Turn.luck`.

    It has a separate state for each episode and seat, so episodes can share a player.
    """

    def __init__(self, policy: Policy, sample: bool = False, game: GameSpec | None = None) -> None:
        """`game` is needed where `policy.card.game` has not been added, as on a Dask worker."""
        self._game = game
        self.policy, self.sample = policy, sample
        self.options: Options = policy.card.options  # the learner options that it needs
        self.predict = Predictor(policy)  # for SB3's `evaluate_policy`
        self._seat_states: dict[tuple[int | None, int], SeatState] = {}
        self._seed = 0

    @property
    def can_sample(self) -> bool:
        return self.policy.card.outputs == "probability"

    @property
    def is_stateful(self) -> bool:
        return bool(self.policy.card.wrappers) or not self.policy.is_batch_invariant

    @property
    def is_batchable(self) -> bool:
        """Whether `policy.predict` on a batch of the game's observations gives its actions."""
        return not (self.sample or self.is_stateful or self.policy.card.observation_space)

    def reset(self, seed: int) -> None:
        self._seed = seed
        self._seat_states = {key: s for key, s in self._seat_states.items() if key[0] is not None}

    def close(self) -> None:
        self._seat_states = {}

    def act(self, turn: Turn) -> Action:
        if not self.is_batchable:
            return self._get_seat_state(turn, is_acting=True).get_action()
        self._validate_turn(turn)
        masks = turn.get_action_mask()[None]
        action = self.policy.predict(turn.observation[None], masks).actions[0]
        return turn.choices[action] if turn.choices else action

    def analyze_turn(self, turn: Turn) -> ActionAnalysis:
        card, seat = self.policy.card, self._get_seat_state(turn, is_acting=False)
        action, outputs = seat.prediction.actions[0], seat.prediction.action_scores
        kind = "action" if outputs is None or action.dtype.kind == "f" else card.outputs
        value = None
        if outputs is None or kind == "action":
            outputs = np.ravel(action).astype(float)
        elif kind == "value":
            value = float(outputs.max())
            outputs = np.where(np.isinf(outputs[0]), np.nan, outputs[0].astype(float))
        else:
            outputs = compute_probabilities(card, outputs[0].astype(float))
        if (values := self.policy.estimate_values(seat.observations, seat.input_state)) is not None:
            value = float(values[0])
        action_scores = np.full(len(turn.legal) if turn.choices else 0, np.nan)
        if is_mapped := turn.choices and kind != "action" and not card.wrappers_change_actions:
            action_scores[list(turn.choices)] = outputs
        if turn.choices:  # without scores, the action is the only thing to display on the board
            is_direct = kind == "action" and not card.wrappers_change_actions
            action = turn.choices[action] if is_direct else None
        return ActionAnalysis(
            kind,
            action_scores,
            value,
            inputs=_get_inputs(seat, turn),
            action=action,
            outputs=None if is_mapped else outputs,
        )

    def describe_rule_mismatch(self, rules: Options) -> str | None:
        return describe_rule_mismatch(self.policy.card, rules)

    def _get_seat_state(self, turn: Turn, *, is_acting: bool) -> SeatState:
        """Return the state that has observed `turn`."""
        self._validate_turn(turn)
        history = turn.history or History(self.policy.card.rules, self._seed, ())
        state = None
        # Without a history, only consecutive calls of `act` are known to form an episode.
        is_stored = self.is_stateful and (turn.history is not None or is_acting)
        key = id(history.seat_actions[turn.seat]) if turn.history else None, turn.seat
        if is_stored:
            state = self._seat_states.pop(key, None)
        if not state or (turn.history and state.turn and state.turn.move > turn.move):
            game = self._game or get_game(self.policy.card.game)
            state = SeatState(self.policy, game, history, self.sample)
        if is_stored and turn.history:
            state.catch_up(turn)
        else:
            state.observe_turn(turn)
        if is_stored:
            recent_states = [*self._seat_states.items(), (key, state)][-_MAX_SEAT_STATES:]
            self._seat_states = dict(recent_states)
        return state

    def _validate_turn(self, turn: Turn) -> None:
        card = self.policy.card
        if not card.wrappers and (
            list(turn.observation.shape) != card.observation_shape
            or (turn.choices and len(turn.choices) != self.policy.action_count)
        ):
            raise ValueError(
                f"This agent needs the options {self.options}, but turn has an observation of "
                f"shape {turn.observation.shape} and {len(turn.choices)} choices."
            )


def _get_inputs(seat: SeatState, turn: Turn) -> Any:
    """Return the network's input, or None if it is `turn.observation`."""
    inputs = seat.observations if seat.prediction.inputs is None else seat.prediction.inputs
    if isinstance(inputs, tuple):
        inputs = {str(index): batch for index, batch in enumerate(inputs)}
    if isinstance(inputs, dict):
        return {key: batch[0] for key, batch in inputs.items()}
    return None if np.array_equal(inputs[0], turn.observation) else inputs[0]
