"""Loads the machine code of simulations, agents and oracles, by running each of them once.

The window calls these functions in a task, so that its main thread never waits for a kernel.
"""

from collections.abc import Sequence
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from game.core.errors import PlayerError
from game.core.match import Entrant, Episode
from game.core.options import Options
from game.core.oracle import Oracle
from game.core.player import Explainable
from game.core.simulation import Simulation, get_unobserved_turn
from game.core.spec import GameSpec
from game.runtime.jit_context import is_interpreting
from game.services.agents import AgentProvider


def import_simulation(spec: GameSpec, rules: Options) -> None:
    """Prepare a game between people, without waiting for the kernels that can be interpreted."""
    with is_interpreting.set(True):
        _run_simulation(spec, rules)


def load_simulation(spec: GameSpec, rules: Options) -> None:
    """Load the rules and the default observation."""
    simulation = _run_simulation(spec, rules)
    if not spec.is_gym_game:
        simulation.get_turn(0)


def load_agents(
    provider: AgentProvider, spec: GameSpec, rules: Options, names: Sequence[str], seed: int = 0
) -> list[Entrant]:
    """Return an entrant for each of `names`, with its code and the simulation's code loaded."""
    _run_simulation(spec, rules)
    entrants = [provider.load_entrant(spec, name, rules) for name in names]
    for entrant in entrants:
        episode = Episode(spec, rules, seed, [entrant] * spec.seat_count(rules))
        # A user's bot may be stateful. It is not Explainable, so it receives only real turns.
        with suppress(PlayerError):
            turn = episode.get_turn(0)
            if isinstance(entrant.player, Explainable):
                entrant.player.act(turn)
                entrant.player.analyze_turn(turn)
        if not spec.is_gym_game:
            seats = episode.simulation.active_seats
            episode.step(dict.fromkeys(seats, _sample_action(spec, rules)))
    return entrants


def load_oracle(spec: GameSpec, rules: Options, state: Any) -> Oracle:
    """Return the game's oracle, after its slow first evaluation of `state`."""
    oracle = resolve_name(str(spec.oracle))(rules)
    oracle.move_values(state)
    return oracle


def _run_simulation(spec: GameSpec, rules: Options) -> Simulation:
    """Return a new simulation, after calling each of its methods that a person's game calls."""
    simulation = spec.make_simulation(rules)
    simulation.reset(0)
    get_unobserved_turn(simulation, 0)
    if spec.is_gym_game:  # loads the renderer. A random action could be one that the env rejects.
        simulation.get_state()
        return simulation
    simulation.step(dict.fromkeys(simulation.active_seats, _sample_action(spec, rules)))
    simulation.get_outcomes()
    simulation.reset(0)
    return simulation


def _sample_action(spec: GameSpec, rules: Options) -> Any:
    action = spec.action_space(rules).sample()
    return action if action.shape else action.item()
