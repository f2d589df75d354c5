"""Kiko Arena's games. Importing this package registers the built-in games and Gymnasium ids."""

import gymnasium

from game.battlesnake.spec import BATTLESNAKE
from game.catalog import register_game
from game.classic.spec import CARTPOLE, FROZENLAKE, MOUNTAINCAR
from game.park.spec import PARK
from game.snake.duel.spec import DUEL
from game.snake.spec import SNAKE

for _spec in (SNAKE, PARK, CARTPOLE, MOUNTAINCAR, FROZENLAKE, DUEL, BATTLESNAKE):
    register_game(_spec)

# Its entry point is in `agents`, because it loads its opponents by name.
gymnasium.register("Arena/Battlesnake-v0", "agents.battlesnake.opponent_env:OpponentEnv")
