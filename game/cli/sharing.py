"""Output of `arena challenge` and `arena replay`, with which players share games."""

from datetime import date, timedelta
from pathlib import Path

from game.analysis.classroom import (
    ChallengeStanding,
    Conflict,
    find_conflicts,
    get_challenge_standings,
    iterate_ladder_standings,
    merge_standings,
    summarize_conflicts,
)
from game.analysis.hand_ins import (
    create_hand_in,
    find_import_conflicts,
    import_replays,
    save_challenge_replays,
    save_hand_in_file,
)
from game.catalog import GAMES, find_game, is_gym_name
from game.cli.console import (
    KIND_LABELS,
    KIND_STYLES,
    make_console,
    make_table,
    print_line,
    print_warning,
)
from game.cli.ledger import open_ledger
from game.cli.output import print_json
from game.cli.progress import track_progress
from game.core.errors import ArenaError
from game.core.formatting import format_count
from game.core.options import Options
from game.records import hand_in
from game.records.challenge import Challenge, parse_code
from game.records.challenge_list import record_challenge
from game.records.export import check_leaderboard_overwrite, write_csv_rows
from game.records.log_import import load_game_log
from game.records.names import sanitize_text
from game.records.replay import Replay, verify_replay
from game.records.replay_file import get_replay_file_name, load_replay, save_replay
from game.records.settings import DEFAULT_PLAYER
from game.records.setup import Setup
from game.services.agents import AgentProvider

_MAX_SCORE_COLUMNS = 10


def find_challenge(
    game_or_code: str,
    options: Options,
    pace: str | None,
    rounds: int | None,
    seed: int | None,
    daily: bool,
) -> Challenge:
    """Return a new challenge for a game id, or the challenge that a code encodes."""
    if not is_gym_name(game_or_code) and game_or_code.strip().lower() not in GAMES:
        challenge = parse_code(game_or_code)
        if options or pace or rounds or daily or seed is not None:
            raise ArenaError(
                "A code fixes -o, --pace, --rounds and --seed. Give a GAME to create a new code."
            )
        return challenge
    spec = find_game(game_or_code)
    setup = Setup.from_spec(spec, spec.rules(options), pace)
    template = Challenge.create_daily(setup) if daily else Challenge.create_random(setup)
    if daily and spec.is_deterministic(setup.rules):
        # The date chooses these options, even on a day when it chooses the given value.
        next_setup = Challenge.create_daily(setup, date.today() + timedelta(days=1)).setup
        puzzles = spec.daily_puzzles
        is_todays_puzzle = puzzles and puzzles.find_day(setup.rules) and template.setup == setup
        for name in () if is_todays_puzzle else options:
            if not setup.rules[name] == template.setup.rules[name] == next_setup.rules[name]:
                raise ArenaError(
                    f"With this {name}, the seed has no effect, so --daily would be the same "
                    f"game every day. Leave out -o {name} or --daily."
                )
    return Challenge(
        template.setup, template.first_seed if seed is None else seed, rounds or spec.rounds
    )


def add_to_list(challenge: Challenge) -> None:
    """Add `challenge` to the window's list."""
    with open_ledger() as ledger:
        record_challenge(ledger, challenge)


def show_challenge(
    challenge: Challenge,
    agent_provider: AgentProvider,
    as_json: bool,
    csv: Path | None,
    overwrite: bool,
) -> None:
    setup, seeds = challenge.setup, list(challenge.seeds)
    is_sprint = setup.spec.sprint_goal(setup.full_rules) is not None
    with open_ledger() as ledger:
        standings = get_challenge_standings(ledger, challenge)
        ladder = iterate_ladder_standings(ledger, agent_provider, challenge)
        ladder_standings = list(ladder) if standings and not csv else []
        conflicts = find_conflicts(ledger, setup, seeds)
        header = ["rank", "player", "kind", "total", *(f"seed {seed}" for seed in seeds)]
        rows = [
            [standing.rank, standing.player, standing.kind, standing.total, *standing.scores]
            for standing in standings
        ]
        if is_sprint:  # finishers have equal scores, so only their move counts explain the ranks
            header += [f"moves on seed {seed}" for seed in seeds]
            for row, standing in zip(rows, standings, strict=True):
                row += standing.move_counts
        if csv and overwrite:
            check_leaderboard_overwrite(ledger, csv, header, rows)
    if as_json:
        report = {
            "code": challenge.code,
            "game": setup.game,
            "options": setup.canonical_rules,
            "pace": setup.pace,
            "seeds": seeds,
            "board": [_serialize_standing(s, is_sprint) for s in standings],
            "ladder": [_serialize_standing(s, is_sprint) for s in ladder_standings],
            "conflicts": [{"players": c.players, "message": c.message} for c in conflicts],
        }
        print_json(report)
        return
    if csv:
        if conflicts:
            header.append("conflict")
            for row, standing in zip(rows, standings, strict=True):
                row.append(summarize_conflicts(conflicts, standing.player, standing.kind))
        write_csv_rows(csv, [header, *rows], overwrite)
        print_line(f"Saved {csv}.")
    else:
        _print_challenge(challenge, merge_standings(standings, ladder_standings), conflicts)
    for conflict in conflicts:
        print_line(f"Conflict: {conflict.message}")


def _serialize_standing(standing: ChallengeStanding, is_sprint: bool) -> dict[str, object]:
    fields = {key: getattr(standing, key) for key in ("rank", "player", "kind", "scores", "total")}
    return fields | ({"moves": standing.move_counts} if is_sprint else {})


def save_submission(challenge: Challenge, player: str, output_path: Path, overwrite: bool) -> None:
    """Save one hand-in file if `output_path` ends in .json, and otherwise a replay per seed."""
    with open_ledger() as ledger:
        games = create_hand_in(ledger, challenge, player)
    if output_path.suffix.lower() == hand_in.SUFFIX and not output_path.is_dir():
        save_hand_in_file(games, output_path, overwrite)
        paths = [output_path]
    else:
        paths = save_challenge_replays(games, output_path, overwrite)
    for path in paths:
        print_line(f"Saved {path}.")
    if remaining_count := challenge.round_count - len(games.replays):
        print_line(f"{player} has {format_count(remaining_count, 'round')} still to play.")
    if player == DEFAULT_PLAYER:
        print_warning(
            f"These games are named {player}. To hand them in under your own name, run "
            f"`arena players --rename {player} NAME` and save them again, to a new path."
        )


def _print_challenge(
    challenge: Challenge, standings: list[ChallengeStanding], conflicts: list[Conflict]
) -> None:
    console, seeds = make_console(), challenge.seeds
    console.print(challenge.code, style="bold", soft_wrap=True)
    seed_range = f"seeds {seeds[0]} to {seeds[-1]}" if seeds[1:] else f"seed {seeds[0]}"
    print_line(f"{challenge.setup}: {format_count(challenge.round_count, 'round')}, {seed_range}.")
    if not standings:
        print_line(f"Play it: arena challenge {challenge.code} --play")
        return
    has_round_columns = 1 < challenge.round_count <= _MAX_SCORE_COLUMNS
    round_indices = range(challenge.round_count if has_round_columns else 0)
    has_round_list = challenge.round_count > _MAX_SCORE_COLUMNS
    numeric_columns = ("total", "played", *(f"round {index + 1}" for index in round_indices))
    table = make_table(
        "#",
        "player",
        "kind",
        *numeric_columns,
        *["rounds"] * has_round_list,
        *["conflict"] * bool(conflicts),
        numeric_columns=("#", *numeric_columns),
    )
    for standing in standings:
        scores = standing.format_rounds(challenge.setup)
        table.add_row(
            str(standing.rank or ""),
            standing.player,
            KIND_LABELS[standing.kind],
            standing.format_total(challenge.setup),
            f"{sum(map(bool, scores))} of {challenge.round_count}",
            *(scores[index] for index in round_indices),
            *["  ".join(score or "-" for score in scores)] * has_round_list,
            *[summarize_conflicts(conflicts, standing.player, standing.kind)] * bool(conflicts),
            style=KIND_STYLES[standing.kind],
        )
    console.print(table)


def find_replay(source: str, verify: bool = False) -> Replay:
    """Return the replay with the ledger id or path `source`. A file is always verified."""
    source = source.strip()
    if source.isdecimal() and len(source) < 20:
        with open_ledger() as ledger:
            replay = ledger.get_replay(int(source))
    elif Path(source).is_dir():
        raise ArenaError(
            f"{source} is a directory. Give one replay file, or add them all with --add."
        )
    else:
        replay, verify = load_game_log(Path(source)) or load_replay(Path(source)), True
    replay.setup.require_replayable()
    if verify or replay.setup.spec.is_gym_game:  # an added env may have changed
        verify_replay(replay)
    return replay


def print_verified_replay(replay: Replay) -> None:
    spec = replay.setup.spec
    print_line(f"Verified: {replay.setup}, seed {replay.seed}.")
    for player in replay.players:
        outcome, assistance_label = player.outcome, ", assisted" * player.assisted
        score = f"{spec.format_score(outcome.score)} {spec.get_score_unit(outcome.score)}"
        score = "out" if outcome.ending in spec.unscored_endings else score
        print_line(
            f"{player.name}: {score} in {format_count(outcome.moves, 'move')} "
            f"({outcome.ending}{assistance_label})"
        )


def export_replay(replay: Replay, path: Path, overwrite: bool) -> None:
    path = path / get_replay_file_name(replay) if path.is_dir() else path
    save_replay(replay, path, overwrite)
    print_line(f"Saved {path}.")


def save_video(replay: Replay, path: Path, overwrite: bool) -> None:
    from game.video.export import export_video  # pygame is slow to import

    with track_progress("Drawing frames") as on_progress:
        export_video(replay, path, overwrite, on_progress)
    print_line(f"Saved {path}.")


def add_files(source: Path) -> None:
    """Import every valid replay under `source`, then raise if any file was rejected."""
    with open_ledger() as ledger, track_progress("Checking replays") as on_progress:
        files = import_replays(ledger, source, on_progress)
        error_messages = [file.error_message for file in files if file.error_message]
        if error_messages and [file.path for file in files] == [source]:
            raise ArenaError(sanitize_text(error_messages[0]))
        for file in files:
            if file.ids and not file.is_new:
                print_line(f"{file.path} is already here, as game {file.ids[0]} by {file.player}.")
        conflicts = find_import_conflicts(ledger, files)
    for conflict in conflicts:
        print_line(f"Conflict: {conflict.message}")
    for message in error_messages:
        print_warning(message)
    new_ids = [id for file in files for id in file.new_ids]
    print_line(
        f"Added {format_count(len(new_ids), 'replay')}"
        + (f", as game {new_ids[0]}." if len(new_ids) == 1 else ".")
    )
    for code in dict.fromkeys(file.challenge.code for file in files if file.challenge):
        print_line(f"See the board: arena challenge {code}")
    if error_messages:
        raise ArenaError(
            f"Refused {len(error_messages):,} of {format_count(len(files), 'file')}; see above."
        )
