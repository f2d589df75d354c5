"""Retrain a shipped agent with the command in its card, and measure it for the menu.

python benchmarks/ship.py snake champion                     train, ship and measure
python benchmarks/ship.py snake champion --own NAME          ship and measure an agent of yours
python benchmarks/ship.py snake solver                       measure only
python benchmarks/ship.py snake --rate                       rate the new and changed agents
python benchmarks/ship.py snake --rate -o wrap=true          ship the ladder of other rules
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from agents.evaluation.evaluate import evaluate_agent
from agents.loading import list_agents
from agents.services.shipped_ratings import rate_new_agents, update_shipped_ladders
from agents.storage import paths
from agents.storage.agent_file import read_card
from agents.storage.versions import get_archived_path, get_file_version
from game.analysis.release import get_released_versions
from game.analysis.user_scores import SCORE_GAME_COUNT
from game.catalog import find_game
from game.core.options import parse_pairs
from game.core.seeds import FIRST_TEST_SEED
from game.core.spec import GameSpec


def replace_agent(spec: GameSpec, shipped_path: Path, new_path: Path) -> None:
    """Copy `new_path` to `shipped_path`. A released file is kept, since stored games need it."""
    stem = shipped_path.stem
    released_version = get_released_versions(spec.id, stem.partition(".")[0]).get(stem)
    old_version = get_file_version(shipped_path) if shipped_path.exists() else ""
    if released_version == old_version != get_file_version(new_path):
        archived_path = get_archived_path(spec, stem)
        archived_path.parent.mkdir(exist_ok=True)
        shutil.copyfile(shipped_path, archived_path)
    shutil.copyfile(new_path, shipped_path)


def retrain_agent(spec: GameSpec, shipped_path: Path) -> None:
    """Run the card's command. Its --from names a shipped file, or else a recipe to train first."""
    arguments = shlex.split(read_card(shipped_path).command)[1:]
    commands = [[*arguments, "--name", "retrained"]]
    initial_agent = dict(pairwise(arguments)).get("--from")
    if initial_agent and not initial_agent.endswith(paths.AGENT_SUFFIX):
        commands.insert(0, ["train", spec.id, "--recipe", initial_agent, "--name", initial_agent])
    with tempfile.TemporaryDirectory() as home:
        for command in commands:
            subprocess.run(
                [sys.executable, "-m", "arena", *command],
                cwd=shipped_path.parent,
                env=os.environ | {"ARENA_HOME": home},
                check=True,
            )
        new_path = Path(home, "agents", spec.id, f"retrained{paths.AGENT_SUFFIX}")
        replace_agent(spec, shipped_path, new_path)


def record_mean_score(spec: GameSpec, name: str, game_count: int) -> None:
    seeds = range(FIRST_TEST_SEED, FIRST_TEST_SEED + game_count)
    mean = fmean(result.outcome.score for result in evaluate_agent(spec, name, spec.rules(), seeds))
    update_scores(spec, {name: round(mean, 3)})
    print(f"{spec.id} {name}: {mean:.3f} over {game_count:,} games")


def update_scores(spec: GameSpec, new_scores: dict[str, float]) -> None:
    scores_path = paths.get_shipped_directory(spec) / paths.SCORES_FILE
    scores = json.loads(scores_path.read_bytes()) if scores_path.exists() else {}
    scores_path.write_text(json.dumps(scores | new_scores, indent=2, sort_keys=True) + "\n")


def ship_agent(spec: GameSpec, stem: str, own_name: str | None, game_count: int) -> None:
    shipped_path = paths.get_shipped_path(spec, stem)
    shipped_path.parent.mkdir(exist_ok=True)
    if own_name:
        replace_agent(spec, shipped_path, paths.get_user_agent_path(spec, own_name))
    elif shipped_path.exists():
        retrain_agent(spec, shipped_path)
    if not spec.is_multiplayer and "." not in stem:
        record_mean_score(spec, stem, game_count)


def rate_agents(spec: GameSpec, option_pairs: list[str]) -> None:
    if option_pairs:
        update_shipped_ladders(spec, spec.rules(parse_pairs(option_pairs)))
        return
    ratings = rate_new_agents(spec)
    if spec.is_multiplayer:
        update_scores(spec, ratings)
    else:
        for agent in list_agents(spec, spec.rules()):
            if agent.name in ratings and agent.score is None:
                record_mean_score(spec, agent.name, SCORE_GAME_COUNT)
    for name, rating in ratings.items():
        print(f"{spec.id} {name}: {rating:,.1f}", flush=True)
    update_shipped_ladders(spec)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("game")
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("agent", nargs="?", help="a name, or a variant such as champion.8x8")
    task.add_argument("--rate", action="store_true", help="released ratings stay fixed")
    parser.add_argument("--own", metavar="NAME")
    parser.add_argument("--games", type=int, help=f"for the score (default: {SCORE_GAME_COUNT})")
    parser.add_argument("-o", dest="options", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    if (arguments.own or arguments.games) if arguments.rate else arguments.options:
        parser.error("--own and --games need an agent, and -o needs --rate")
    spec = find_game(arguments.game)
    if arguments.rate:
        rate_agents(spec, arguments.options)
    else:
        ship_agent(spec, arguments.agent, arguments.own, arguments.games or SCORE_GAME_COUNT)


if __name__ == "__main__":
    main()
