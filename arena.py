"""The command line: each command declares its flags, wires `agents` to `game`, and makes one call.

Importing any module of `game` imports Gymnasium and NumPy. Such imports go inside functions, and
the parameter types stay in this file, so that `--help` needs neither.
"""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from game.core.options import Options
    from game.core.spec import GameSpec


app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)

_GAME_HELP = "An id from `arena games`, gym:ID, gym:module:ID or gym:file.py:Class."
_AGENT_HELP = "A name from `arena agents`, an agent file, file.py:Class, or a URL."

Game = Annotated[str, Argument(metavar="GAME", help=_GAME_HELP)]
AnyGame = Annotated[str | None, Argument(metavar="[GAME]", help=_GAME_HELP)]
SeatedAgents = Annotated[
    list[str] | None, Option("--agent", help=f"{_AGENT_HELP} Repeatable in battlesnake.")
]
Friend = Annotated[str | None, Option(help="A second person, on the same keyboard.")]
Agents = Annotated[list[str] | None, Option("--agent", help=f"{_AGENT_HELP} Repeatable.")]
GameOptions = Annotated[
    list[str] | None, Option("-o", "--option", metavar="KEY=VALUE", help="A game option.")
]
Seed = Annotated[int | None, Option(help="The seed of the first game.")]
Player = Annotated[str | None, Option(help="Your name on the scoreboard.")]
Pace = Annotated[str | None, Option(help="slow, normal or fast.")]
Rounds = Annotated[int | None, Option(min=1, max=99, help="The most rounds to play.")]
Name = Annotated[str | None, Option(help="The name of the new agent.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what has that name.")]
Csv = Annotated[Path | None, Option(metavar="FILE", help="Save a table for a spreadsheet.")]
Observation = Annotated[
    str | None, Option(metavar="FILE.py:NAME", help="Your get_observation(state) function.")
]
Reward = Annotated[
    str | None,
    Option(metavar="FILE.py:NAME", help="Your compute_reward(state, action, next_state)."),
]
Recipe = Annotated[str | None, Option(help="A name from `arena recipes GAME`.")]
Seconds = Annotated[float | None, Option(help="Train for this long.")]
Steps = Annotated[int | None, Option(help="Train for this many steps.")]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting.")
]
StartFrom = Annotated[str | None, Option("--from", help="Start from this agent.")]
Jobs = Annotated[int | None, Option(min=1, max=256, help="Cores to use. [default: all]")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Save the charts as PNG.")]
Json = Annotated[bool, Option("--json", help="Print JSON and nothing else.")]
MoveTimeout = Annotated[
    float | None,
    Option(metavar="SECONDS", help="A bot's time limit per move. [default: 1, or 0.5 for a URL]"),
]


@app.callback(invoke_without_command=True)
def open_menu(context: typer.Context, player: Player = None) -> None:
    """Play against a machine and see how it learned. With no command, opens the menu."""
    if context.invoked_subcommand is None:
        _open_window("menu", player=player)


@app.command("games")
def list_games(
    add: Annotated[str | None, Option(metavar="gym:ID", help="Add a Gymnasium env.")] = None,
    remove: Annotated[
        str | None, Option(metavar="gym:ID", help="Remove one. Its scores stay.")
    ] = None,
) -> None:
    """List the games and their options, or add or remove a Gymnasium env."""
    from game.cli import flags, listings

    flags.reject_combinations(add=add is not None, remove=remove is not None)
    if add is not None:
        listings.add_game(add)
    elif remove is not None:
        listings.remove_listed_game(remove)
    else:
        listings.print_games()


@app.command("agents")
def manage_agents(
    game: AnyGame = None,
    option: GameOptions = None,
    rename: Annotated[
        tuple[str, str] | None, Option(metavar="OLD NEW", help="Rename one of yours.")
    ] = None,
    delete: Annotated[
        str | None, Option(metavar="NAME", help="Delete one of yours, and its run.")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Delete without asking.")] = False,
) -> None:
    """List agents and their scores, measured under any -o rules. Rename or delete your own."""
    from agents.services.provider import LocalAgentProvider
    from game.catalog import GAMES, find_game
    from game.cli import flags
    from game.cli.agents import delete_agent, print_agents, rename_agent

    flags.reject_flags_unless(game, "a GAME", option=option, rename=rename, delete=delete)
    flags.reject_combinations(option=option, rename=rename, delete=delete is not None)
    flags.reject_flags_unless(delete is not None, "--delete", yes=yes)
    if game is None:
        for spec in GAMES.values():
            if not spec.is_gym_game:
                print_agents(LocalAgentProvider(), spec, spec.rules())
    elif rename:
        rename_agent(LocalAgentProvider(), find_game(game), *rename)
    elif delete is not None:
        delete_agent(LocalAgentProvider(), find_game(game), delete, yes)
    else:
        print_agents(LocalAgentProvider(), *flags.resolve_rules(game, option))


@app.command("recipes")
def list_recipes(game: Game, option: GameOptions = None) -> None:
    """List a game's training recipes and their settings."""
    from agents.services.trainer import SubprocessTrainer
    from game.cli import flags
    from game.cli.listings import print_recipes

    print_recipes(SubprocessTrainer().list_recipes(*flags.resolve_rules(game, option)))


@app.command("play")
def play_game(
    game: Game,
    option: GameOptions = None,
    seed: Seed = None,
    player: Player = None,
    pace: Pace = None,
) -> None:
    """Play by keyboard."""
    from game.cli import flags

    _open_window(
        "play", *flags.resolve_rules(game, option, pace), seed=seed, player=player, pace=pace
    )


@app.command("watch")
def watch_agent(
    game: Game,
    agent: SeatedAgents = None,
    option: GameOptions = None,
    seed: Seed = None,
    player: Player = None,
    move_timeout: MoveTimeout = None,
) -> None:
    """Watch an agent play."""
    from game.cli import flags

    agents = tuple(agent or ())
    _open_window(
        "watch",
        *flags.resolve_seated_rules(game, option, None, agents, 0),
        agents=agents,
        seed=seed,
        player=player,
        move_timeout=move_timeout,
    )


@app.command("versus")
def race_agent(
    game: Game,
    agent: SeatedAgents = None,
    friend: Friend = None,
    rounds: Rounds = None,
    option: GameOptions = None,
    seed: Seed = None,
    player: Player = None,
    pace: Pace = None,
    move_timeout: MoveTimeout = None,
) -> None:
    """Race an agent on the same seed."""
    from game.cli import flags

    agents = tuple(agent or ())
    _open_window(
        "versus",
        *flags.resolve_seated_rules(game, option, pace, agents, 1 if friend is None else 2),
        agents=agents,
        second_player=friend,
        rounds=rounds,
        seed=seed,
        player=player,
        pace=pace,
        move_timeout=move_timeout,
    )


@app.command("duel")
def play_duel(
    agent: Agents = None,
    friend: Friend = None,
    rounds: Rounds = None,
    option: GameOptions = None,
    seed: Seed = None,
    player: Player = None,
    pace: Pace = None,
    move_timeout: MoveTimeout = None,
) -> None:
    """Fight on one Snake board: against an agent or a friend, or two agents."""
    from game.cli import flags

    agents = tuple(agent or ())
    if len(agents) > (0 if friend is not None else 2):
        raise typer.BadParameter("a duel takes one --agent, two, or a --friend.")
    flags.reject_flags_unless(len(agents) < 2, "a human player", pace=pace)
    _open_window(
        "watch" if len(agents) == 2 else "versus",
        *flags.resolve_rules("duel", option),
        agents=agents,
        second_player=friend,
        rounds=rounds,
        seed=seed,
        player=player,
        pace=pace,
        move_timeout=move_timeout,
    )


@app.command("lesson")
def open_lesson(
    source: Annotated[
        str | None, Argument(metavar="[NAME|FILE]", help="A lesson's name, or a lesson file.")
    ] = None,
    check: Annotated[bool, Option("--check", help="Validate and list the steps.")] = False,
    player: Player = None,
) -> None:
    """Open the lessons: predict, watch two agents learn, and read why."""
    from agents.services.trainer import SubprocessTrainer
    from game.cli import flags
    from game.cli.lessons import check_lessons
    from game.records.lesson_library import find_lesson_path

    flags.reject_flags_unless(not check, "the window (no --check)", player=player)
    path = None if source is None else find_lesson_path(source)
    if check:
        return check_lessons(SubprocessTrainer(), path)
    return _open_window("lessons", lesson_path=path, player=player)


@app.command("edit")
def edit_level(
    game: Game,
    source: Annotated[
        str | None, Argument(metavar="[FILE]", help="A level file, or a built-in level's name.")
    ] = None,
    player: Player = None,
) -> None:
    """Make a level in the editor. Without FILE, resumes the latest draft."""
    from game.catalog import find_game
    from game.control.saved_levels import resolve_entry
    from game.core.level_format import load_level_format

    spec = find_game(game)
    load_level_format(spec)  # these two raise before a window opens
    if source is not None:
        resolve_entry(spec, source)
    _open_window("edit", spec, level_source=source, player=player)


@app.command("scores")
def list_scores(
    game: AnyGame = None,
    option: GameOptions = None,
    pace: Pace = None,
    player: Annotated[str | None, Option(help="Only this player's games.")] = None,
    as_json: Json = False,
    csv: Csv = None,
    overwrite: Overwrite = False,
) -> None:
    """Show the leaderboards and the latest games. -o and --pace pick one leaderboard."""
    from agents.services.provider import LocalAgentProvider
    from game.cli import flags
    from game.cli.scores import show_scores
    from game.records.setup import Setup

    if game is None and (option or pace is not None):
        raise typer.BadParameter("-o and --pace need a GAME.")
    flags.reject_flags_unless(csv, "--csv", overwrite=overwrite)
    setup = (
        None if game is None else Setup.from_spec(*flags.resolve_rules(game, option, pace), pace)
    )
    flags.reject_combinations(json=as_json, csv=csv)
    selection = setup if option or pace else setup and setup.game
    show_scores(selection, player, as_json, csv, overwrite, agent_provider=LocalAgentProvider())


@app.command("compare")
def compare_player(
    game: Game,
    option: GameOptions = None,
    pace: Pace = None,
    player: Player = None,
    as_json: Json = False,
    plot: Plot = None,
    overwrite: Overwrite = False,
) -> None:
    """Am I better than the machine? Each agent plays the seeds that you played."""
    from agents.services.provider import LocalAgentProvider
    from game.catalog import find_game
    from game.cli import flags
    from game.cli.scores import print_comparison, run_comparison

    flags.reject_flags_unless(plot, "--plot", overwrite=overwrite)
    spec = find_game(game)
    flags.validate_pace(spec, pace)
    comparison = run_comparison(LocalAgentProvider(), spec, flags.parse_pairs(option), pace, player)
    if plot:
        from game.ui.widgets.plot import save_plot

        save_plot(comparison, plot, overwrite)
    print_comparison(comparison, as_json)


@app.command("replay")
def open_replay(
    source: Annotated[
        str, Argument(metavar="ID|FILE", help="An id from `arena scores`, a replay or a game log.")
    ],
    verify: Annotated[bool, Option("--verify", help="Play it again and check its score.")] = False,
    save: Annotated[Path | None, Option(metavar="FILE", help="Save it to share.")] = None,
    add: Annotated[
        bool, Option("--add", help="Add a file, a directory or a zip to the scores.")
    ] = False,
    video: Annotated[Path | None, Option(metavar="FILE", help=".webm, .mp4 or .gif")] = None,
    race: Annotated[bool, Option("--race", help="Race its ghost.")] = False,
    player: Player = None,
    overwrite: Overwrite = False,
) -> None:
    """Watch a stored or shared game again."""
    from game.cli import flags, sharing

    flags.reject_combinations(verify=verify, save=save, add=add, video=video, race=race)
    flags.reject_flags_unless(save or video, "--save or --video", overwrite=overwrite)
    opens_window = not (verify or save or add or video)
    flags.reject_flags_unless(opens_window, "the window (--race, or no other flag)", player=player)
    if add:
        return sharing.add_files(Path(source))
    replay = sharing.find_replay(source, verify)
    if verify:
        return sharing.print_verified_replay(replay)
    if save:
        return sharing.export_replay(replay, save, overwrite)
    if video:
        return sharing.save_video(replay, video, overwrite)
    spec, rules = replay.setup.spec, replay.setup.rules
    return _open_window("play" if race else "replay", spec, rules, replay=replay, player=player)


@app.command("challenge")
def open_challenge(
    game_or_code: Annotated[str, Argument(metavar="GAME|CODE", help="A game makes a new code.")],
    option: GameOptions = None,
    pace: Pace = None,
    rounds: Rounds = None,
    seed: Seed = None,
    daily: Annotated[bool, Option("--daily", help="Today's seed, the same for all.")] = False,
    play: Annotated[bool, Option("--play", help="Play it in the window.")] = False,
    save: Annotated[
        Path | None,
        Option(metavar="FILE.json|DIRECTORY", help="Save your best games, as one file or several."),
    ] = None,
    player: Player = None,
    as_json: Json = False,
    csv: Csv = None,
    overwrite: Overwrite = False,
) -> None:
    """Make a code that fixes a game and its seeds, play one, or see its leaderboard."""
    from agents.services.provider import LocalAgentProvider
    from game.cli import flags, sharing

    flags.reject_combinations(play=play, save=save, json=as_json, csv=csv)
    flags.reject_flags_unless(save or csv, "--save or --csv", overwrite=overwrite)
    flags.reject_flags_unless(play or save, "--play or --save", player=player)
    flags.reject_combinations(daily=daily, seed=seed is not None)
    challenge = sharing.find_challenge(
        game_or_code, flags.parse_pairs(option), pace, rounds, seed, daily
    )
    flags.validate_pace(challenge.setup.spec, pace)
    sharing.add_to_list(challenge)
    if play:
        _open_window("challenge", code=challenge.code, player=player)
    elif save:
        sharing.save_submission(challenge, flags.resolve_player(player), save, overwrite)
    else:
        sharing.show_challenge(challenge, LocalAgentProvider(), as_json, csv, overwrite)


@app.command("players")
def manage_players(
    rename: Annotated[tuple[str, str] | None, Option(metavar="OLD NEW", help="Rename one.")] = None,
    delete: Annotated[str | None, Option(metavar="NAME", help="Delete one's games.")] = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """List, rename or delete players."""
    from game.cli import flags
    from game.cli.players import delete_player, print_players, rename_player

    flags.reject_combinations(rename=rename, delete=delete is not None)
    flags.reject_flags_unless(rename or delete is not None, "--rename or --delete", yes=yes)
    if rename:
        rename_player(*rename, yes)
    elif delete is not None:
        delete_player(delete, yes)
    else:
        print_players()


@app.command("eval")
def run_evaluation(
    game: Game,
    agent: Annotated[
        str | None, Option(help=f"{_AGENT_HELP} [default: champion, if there is one]")
    ] = None,
    episodes: Annotated[int, Option(help="How many games.")] = 100,
    seed: Annotated[int, Option(help="The seed of the first game.")] = 1_000_000,
    option: GameOptions = None,
    as_json: Json = False,
    actions: Annotated[bool, Option("--actions", help="Add each game's actions.")] = False,
    sample: Annotated[bool, Option("--sample", help="Sample the policy's actions.")] = False,
    move_timeout: MoveTimeout = None,
) -> None:
    """Measure an agent. Nothing is stored."""
    from agents.evaluation import evaluate
    from game.catalog import find_game
    from game.cli import evaluation, flags
    from game.cli.progress import track_games

    _validate_move_timeout(move_timeout, () if agent is None else (agent,))
    with track_games(episodes) as on_progress:
        spec = find_game(game)
        solo_rules = {spec.seat_option: "1"} if spec.seat_option else {}
        rules = spec.rules(solo_rules | flags.parse_pairs(option))
        agent = evaluate.select_default_agent(spec, rules) if agent is None else agent
        results = evaluate.evaluate_agent(
            spec,
            agent,
            rules,
            range(seed, seed + episodes),
            keep_actions=actions,
            on_progress=on_progress,
            move_timeout=move_timeout,
            sample=sample,
        )
        forfeit_messages = evaluate.list_forfeit_messages(results)
        _print_warnings(spec, [agent], rules)
    summary = evaluate.summarize_episodes(spec, agent, rules, results, sample)
    evaluation.print_evaluation(spec, summary, as_json)
    if forfeit_messages:
        evaluation.print_forfeits(agent, forfeit_messages)


@app.command("tournament")
def run_tournament(
    game: Game,
    agent: Agents = None,
    episodes: Annotated[int, Option(help="How many games for each pair.")] = 100,
    seed: Annotated[int, Option(help="The seed of the first game.")] = 1_000_000,
    option: GameOptions = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    as_json: Json = False,
    move_timeout: MoveTimeout = None,
    replays: Annotated[Path | None, Option(metavar="DIRECTORY", help="Save every game.")] = None,
) -> None:
    """Play all pairs of agents and rate them. With no --agent, the shipped ones."""
    from agents.evaluation.tournament import Tournament
    from game.cli import evaluation, flags
    from game.cli.progress import track_games

    agents = agent or []
    _validate_move_timeout(move_timeout, agents)
    spec, rules = flags.resolve_rules(game, option)
    tournament = Tournament.create(spec, rules, agents, seed, episodes, move_timeout)
    with track_games(tournament.game_count) as on_progress:
        standings = tournament.play_games(jobs, cluster, on_progress, replays)
        _print_warnings(spec, agents, rules)
    evaluation.print_tournament(
        spec.title,
        standings.pairs,
        standings.forfeit_messages,
        as_json=as_json,
        agent_summaries=standings.agent_summaries if spec.http_protocol else (),
    )


@app.command("grade")
def grade_submissions(
    game: Game,
    directory: Annotated[
        Path, Argument(metavar="DIRECTORY", help="A file or a subdirectory for each student.")
    ],
    episodes: Annotated[int, Option(help="How many games for each student.")] = 50,
    seed: Annotated[int | None, Option(help="The first game's seed. [default: random]")] = None,
    option: GameOptions = None,
    move_timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="A bot's time limit per move. [default: 1]")
    ] = None,
    memory_limit: Annotated[
        int | None, Option(metavar="MB", min=1, help="A bot's memory limit. [default: 1024]")
    ] = None,
    jobs: Jobs = None,
    csv: Csv = None,
    as_json: Json = False,
    logs: Annotated[
        Path | None, Option(metavar="DIRECTORY", help="Save each student's output and tracebacks.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Score a class's bots, agent files and SB3 zips. Bots are programs, and are not sandboxed."""
    from agents.submissions.grader import Grader
    from game.cli import flags
    from game.cli.gradebook import GradebookOutput

    flags.reject_flags_unless(csv or logs, "--csv or --logs", overwrite=overwrite)
    spec, rules = flags.resolve_rules(game, option)
    grader = Grader.create(spec, rules, episodes, seed, move_timeout, memory_limit, jobs)
    _print_warnings(spec, [], rules)
    output = GradebookOutput(spec, rules, grader.seeds, as_json, csv, logs, overwrite)
    output.follow_grading(partial(grader.grade_class, directory))


@app.command("serve")
def serve_agent(
    agent: Annotated[str, Option(help="A Battlesnake agent's name, file, or file.py:Class.")],
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65_535, help="0 selects a free port.")] = 8000,
    search_time: Annotated[
        float | None,
        Option(metavar="SECONDS", help="The most per move. [default: half the game's timeout]"),
    ] = None,
    option: GameOptions = None,
) -> None:
    """Serve an agent over Battlesnake's HTTP protocol, until Ctrl-C."""
    from game.cli import flags

    if not host.strip():  # it would select every interface
        raise typer.BadParameter("--host must be an address, such as 127.0.0.1.")
    from agents.battlesnake.server import AgentServer, run_server
    from game.cli.console import print_line, print_warning

    spec, rules = flags.resolve_rules("battlesnake", option)
    server = AgentServer(spec, agent, rules, search_time, print_warning)
    run_server(server, host, port, lambda url: print_line(f"Serving {agent} at {url}"))


@app.command("train")
def train_agent(
    game: Game,
    recipe: Recipe = None,
    seconds: Seconds = None,
    steps: Steps = None,
    name: Name = None,
    changes: Changes = None,
    option: GameOptions = None,
    observation: Observation = None,
    reward: Reward = None,
    seed: Annotated[int | None, Option(help="The training seed. [default: 0]")] = None,
    start_from: StartFrom = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the last checkpoint.")] = False,
    overwrite: Overwrite = False,
    watch: Annotated[bool, Option("--watch", help="See it learn, in the window.")] = False,
) -> None:
    """Train an agent. Ctrl-C keeps the work so far."""
    from agents.training.planning import plan_job
    from game.catalog import find_game
    from game.cli import flags

    flags.reject_flags_unless(name is not None, "--name", overwrite=overwrite)
    spec = find_game(game)
    typed_values = flags.parse_training_options(
        spec, [*(option or ()), *(changes or ())], observation, reward
    )
    job = plan_job(
        spec,
        recipe,
        flags.parse_pairs(changes),
        options=flags.parse_training_options(spec, option, observation, reward),
        name=name,
        seed=seed,
        seconds=seconds,
        steps=steps,
        start_from=start_from,
        resume=resume,
        overwrite=overwrite,
    )
    if watch:
        from agents.services.trainer import TrainingProcess

        _open_window(
            "train", job.spec, job.rules, start_training=lambda: TrainingProcess.from_job(job)
        )
    else:
        from agents.training.run import TrainingRun
        from game.cli.training import follow_training

        train = TrainingRun(job).train
        follow_training(job.spec, job.rules, job.name, job.run_directory, train, typed_values)


@app.command("sweep")
def run_sweep(
    game: Game,
    vary: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="A value to try. Repeatable; several keys form a grid."),
    ] = None,
    seeds: Annotated[int, Option(help="How many runs of each configuration.")] = 3,
    seed: Annotated[int, Option(help="The first training seed.")] = 0,
    name: Annotated[str | None, Option(help="The name of the sweep.")] = None,
    recipe: Recipe = None,
    seconds: Seconds = None,
    steps: Steps = None,
    changes: Changes = None,
    option: GameOptions = None,
    observation: Observation = None,
    reward: Reward = None,
    start_from: StartFrom = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    overwrite: Overwrite = False,
) -> None:
    """Train a grid of settings on several seeds. Repeat the command to resume it."""
    from agents.experiments.planning import plan_sweep
    from agents.experiments.stored_curves import load_experiment
    from agents.experiments.sweep import Sweep
    from game.catalog import find_game
    from game.cli import experiments, flags

    flags.reject_flags_unless(name is not None, "--name", overwrite=overwrite)
    flags.reject_combinations(jobs=jobs, cluster=cluster is not None)
    spec = find_game(game)
    typed_values = flags.parse_training_options(
        spec, [*(option or ()), *(changes or ())], observation, reward
    )
    plan = plan_sweep(
        spec,
        flags.group_pairs(vary),
        recipe,
        flags.parse_pairs(changes),
        options=flags.parse_training_options(spec, option, observation, reward),
        first_seed=seed,
        seed_count=seeds,
        seconds=seconds,
        steps=steps,
        start_from=start_from,
    )
    with Sweep(plan, name, overwrite) as sweep:
        failure_count = experiments.follow_sweep(sweep.name, partial(sweep.run_jobs, jobs, cluster))
    experiments.print_sweep_result(spec, load_experiment([sweep.name]), typed_values, failure_count)


@app.command("curves")
def show_curves(
    names: Annotated[list[str], Argument(metavar="NAME...", help="A sweep, or training runs.")],
    plot: Plot = None,
    csv: Csv = None,
    as_json: Json = False,
    overwrite: Overwrite = False,
) -> None:
    """Show learning curves: each seed, and the mean with its interval across seeds."""
    from agents.experiments.stored_curves import load_experiment
    from game.cli import experiments, flags

    flags.reject_flags_unless(plot or csv, "--plot or --csv", overwrite=overwrite)
    experiments.check_output_files(csv, plot, overwrite)
    experiment = load_experiment(names)
    if plot:
        from game.ui.widgets.curve_plot import save_curve_plot

        save_curve_plot(experiment, plot, overwrite)
    experiments.show_curves(experiment, as_json, csv, plot, overwrite)


@app.command("clone")
def train_clone(
    game: Game, name: Name = None, player: Player = None, overwrite: Overwrite = False
) -> None:
    """Train an agent to play as you do, from your stored games."""
    from agents.training.requirements import require_train_extra
    from game.catalog import find_game
    from game.cli import flags
    from game.cli.output import get_stdout

    flags.reject_flags_unless(name is not None, "--name", overwrite=overwrite)
    spec = find_game(game)
    require_train_extra()
    from agents.algorithms.cloning import clone_player

    print(clone_player(spec, flags.resolve_player(player), name, overwrite), file=get_stdout())


@app.command("import")
def import_agent(
    game: Game,
    model: Annotated[
        Path,
        Argument(metavar="MODEL", help="An SB3 .zip, an .onnx, or a Q-table: .npy, .csv or .json."),
    ],
    name: Annotated[str, Option(help="The name of the new agent.")],
    option: GameOptions = None,
    observation: Observation = None,
    wrapper: Annotated[
        list[str] | None,
        Option(metavar="FILE.py:NAME", help="A wrapper of the env. Repeatable, innermost first."),
    ] = None,
    vecnormalize: Annotated[
        Path | None,
        Option(metavar="FILE", help="VecNormalize's file, or none. [default: beside the zip]"),
    ] = None,
    frame_stack: Annotated[
        int | None, Option(metavar="N", min=1, max=256, help="VecFrameStack's n_stack.")
    ] = None,
    features_extractor: Annotated[
        str | None, Option(metavar="FILE.py:NAME", help="Your features_extractor_class.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Make an agent of your Stable-Baselines3 model, ONNX policy or Q-table."""
    from agents.importers.formats import import_model
    from agents.importers.request import ImportRequest
    from game.catalog import find_game
    from game.cli import flags
    from game.cli.console import print_line
    from game.cli.training import print_imported

    spec = find_game(game)
    flags.reject_flags_unless(
        not spec.is_gym_game, "a built-in game. Use --wrapper", observation=observation
    )
    options = flags.merge_flags(flags.parse_pairs(option), observation=observation)
    request = ImportRequest(
        spec,
        model,
        name,
        options,
        wrappers=wrapper or (),
        frame_stack=frame_stack or 1,
        vecnormalize=vecnormalize,
        features_extractor=features_extractor,
        overwrite=overwrite,
    )
    name, card = import_model(request)
    print_imported(spec, name, card.rules | card.options, options)
    if card.policy_type == "onnx":
        print_line(card.about)
    if card.normalization:
        print_line(f"It normalizes observations. Imported as: {card.command}")


@app.command("export")
def export_onnx(
    game: Game,
    agent: Annotated[str, Argument(metavar="AGENT", help="A name from `arena agents`, or a file.")],
    file: Annotated[Path, Argument(metavar="FILE.onnx", help="The file to write.")],
    option: GameOptions = None,
    overwrite: Overwrite = False,
) -> None:
    """Save an MLP agent as an ONNX model. -o selects a shipped agent's variant."""
    from game.cli import flags
    from game.cli.console import print_line
    from game.runtime.extras import require_extra

    require_extra("onnx", "`arena export`", "onnx")
    from agents.exporting import export_agent

    spec, rules = flags.resolve_rules(game, option)
    for line in (f"Saved {file}.", *export_agent(spec, agent, rules, file, overwrite)):
        print_line(line)
    if option:
        _print_warnings(spec, [agent], rules)


@app.command("trust")
def trust_code(
    file: Annotated[str, Argument(metavar="FILE.py", help="Or MODULE:NAME, if it is installed.")],
) -> None:
    """Let agents from elsewhere run this version of a file. Read it first."""
    from game.cli.console import print_line
    from game.runtime.user_code import store_file

    print_line(f"Agents may now run {file} (SHA-256 {store_file(file)}).")


def _validate_move_timeout(move_timeout: float | None, agents: Sequence[str]) -> None:
    from agents.bots.subprocess_bot import parse_bot_name, validate_move_timeout
    from game.cli import flags
    from game.core.urls import is_url

    validate_move_timeout(move_timeout)
    has_bot = any(is_url(agent) or parse_bot_name(agent) for agent in agents)
    flags.reject_flags_unless(has_bot, "a bot (--agent file.py:Class)", move_timeout=move_timeout)


def _print_warnings(spec: GameSpec, agents: Sequence[str], rules: Options) -> None:
    from agents.loading import find_rule_mismatch
    from game.cli.console import print_warning

    for agent in dict.fromkeys(agents):
        if mismatch := find_rule_mismatch(spec, agent, rules):
            print_warning(mismatch)
    if not spec.is_reproducible(rules):
        print_warning(f"{spec.id} does not reproduce from its seed, so results vary between runs.")


def _open_window(*screen: Any, move_timeout: float | None = None, **request_fields: Any) -> None:
    from agents.services.provider import LocalAgentProvider
    from agents.services.trainer import SubprocessTrainer
    from game.ui.app import open_window
    from game.ui.launch import LaunchRequest

    request = LaunchRequest(*screen, **request_fields)
    _validate_move_timeout(move_timeout, request.agents)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # SDL then turns SIGTERM into a quit event
    open_window(
        LocalAgentProvider(move_timeout, print_tracebacks=True), SubprocessTrainer(), request
    )


def _configure_runtime() -> None:
    """Reduce the start-up time of short commands."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy computes no large matrix product
    gc.set_threshold(50_000)  # imports make many objects but little garbage


def main() -> None:
    _configure_runtime()
    match sys.argv[1:]:  # both cases exit, without importing `game`
        case ["--help"]:
            app(prog_name="arena")
        case [name, "--help"] if command := typer.main.get_group(app).commands.get(name):
            command(["--help"], prog_name=f"arena {name}")
    from game.cli.process import run_app

    run_app(app)


if __name__ == "__main__":
    main()
