"""Saves a student's games of a challenge, and verifies and imports the files of a class."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from game.analysis.classroom import Conflict, find_conflicts, get_personal_bests
from game.analysis.ladder import ProgressCallback
from game.core.errors import ArenaError
from game.records.challenge import Challenge
from game.records.challenge_list import list_challenges, record_challenge
from game.records.hand_in import SUFFIX, HandIn, load_shared_file, save_hand_in
from game.records.ledger import Ledger
from game.records.log_import import load_game_log
from game.records.names import casefold_name
from game.records.queries import get_ledger_id
from game.records.replay import Replay, verify_replay
from game.records.replay_file import get_replay_file_name, save_replay
from game.records.setup import Setup
from game.runtime.archives import extract_zip, is_zip_path, walk_files
from game.runtime.files import check_writable, find_unused_path

MAX_FILES = 20_000
_MAX_ZIP_DEPTH = 2  # a platform's export, and a student's zip within it


@dataclass(frozen=True)
class ImportResult:
    """The result of importing one file."""

    path: Path
    ids: tuple[int, ...] = ()  # each round's first result id in the ledger
    new_ids: tuple[int, ...] = ()  # those that were not there before
    player: str = ""  # of the first round, as stored
    challenge: Challenge | None = None  # of a hand-in
    error_message: str | None = None  # why the file was rejected

    @property
    def is_new(self) -> bool:
        return bool(self.new_ids)


def create_hand_in(
    ledger: Ledger, challenge: Challenge, player: str, new_name: str | None = None
) -> HandIn:
    """Return the best game of `player` on each seed, under `new_name` if one is given."""
    best_results = get_personal_bests(ledger, challenge, player)
    if not best_results:
        raise ArenaError(f"{player} has finished no game of this challenge yet. Play it first.")
    origin, replays = ledger.database.read(get_ledger_id), []
    for seed in sorted(best_results):
        replay = ledger.get_replay(best_results[seed].id)
        players = tuple(
            replace(record, name=new_name)
            if new_name and casefold_name(record.name) == casefold_name(player)
            else record
            for record in replay.players
        )
        replays.append(replace(replay, players=players, origin=origin))
    return HandIn(challenge, tuple(replays))


def save_hand_in_file(hand_in: HandIn, path: Path, overwrite: bool) -> None:
    """Like `save_hand_in`, but a file that already holds `hand_in` is no conflict."""
    if overwrite or _read_if_valid(path) != hand_in:
        save_hand_in(hand_in, path, overwrite)


def update_hand_in_file(ledger: Ledger, hand_in: HandIn, path: Path) -> Path:
    """Save at `path`, or beside it if it holds anything but an earlier version. Return the path."""
    challenge = hand_in.challenge
    stored_rounds = {(r.match, r.seed) for r in ledger.get_results(seeds=challenge.seeds)}

    def is_earlier_version(path: Path) -> bool:
        content = _read_if_valid(path)
        return (
            isinstance(content, HandIn)
            and content.challenge.code == challenge.code
            and _get_names(content) == _get_names(hand_in)
            and {(replay.match_id, replay.seed) for replay in content.replays} <= stored_rounds
        )

    save_hand_in(hand_in, path := find_unused_path(path, is_earlier_version), overwrite=True)
    return path


def save_challenge_replays(hand_in: HandIn, output_directory: Path, overwrite: bool) -> list[Path]:
    """Save each game as a replay, and return the paths. A refusal writes no file."""
    replays = {output_directory / get_replay_file_name(r): r for r in hand_in.replays}
    unsaved = {path: r for path, r in replays.items() if overwrite or _read_if_valid(path) != r}
    for path in unsaved:
        check_writable(path, overwrite)
    for path, replay in unsaved.items():
        save_replay(replay, path, overwrite)
    return list(replays)


def import_replays(
    ledger: Ledger, source: Path, on_progress: ProgressCallback | None = None
) -> list[ImportResult]:
    """Verify and import the file `source`, or every file in the directory or zip `source`."""
    paths = _list_files(source)
    results: list[ImportResult] = []
    for index, path in enumerate(paths, 1):
        results += _import_path(ledger, path, zip_depth=0)
        if on_progress:
            on_progress(index, len(paths))
    return results


def find_import_conflicts(ledger: Ledger, imports: Sequence[ImportResult]) -> list[Conflict]:
    """Return the conflicts on the setups and seeds of the files that `import_replays` accepted."""
    seeds: dict[str, tuple[Setup, set[int]]] = {}
    for result in (ledger.get_result(id) for file in imports for id in file.ids):
        seeds.setdefault(repr(result.setup), (result.setup, set()))[1].add(result.seed)
    return [conflict for pair in seeds.values() for conflict in find_conflicts(ledger, *pair)]


def find_imported_challenges(ledger: Ledger, imports: Sequence[ImportResult]) -> list[Challenge]:
    """Return the challenges of the accepted files, by descending file count."""
    listed_challenges = [entry.challenge for entry in list_challenges(ledger)]
    challenges = [
        file.challenge or _infer_challenge(ledger.get_replay(file.ids[0]), listed_challenges)
        for file in imports
        if file.ids
    ]
    codes = [(challenge.code, challenge) for challenge in challenges if challenge]
    return [dict(codes)[code] for code, _ in Counter(code for code, _ in codes).most_common()]


def _infer_challenge(replay: Replay, listed_challenges: Sequence[Challenge]) -> Challenge | None:
    """A replay file has no code. A game with several seats, or only agents, has no challenge."""
    if all(player.kind == "agent" for player in replay.players):
        return None
    with suppress(ArenaError):
        first_seed = replay.seed - replay.round_number + 1
        matches = (c for c in listed_challenges if c.includes_replay(replay))
        return next(matches, None) or Challenge(replay.setup, first_seed, replay.round_count)
    return None


def _get_names(hand_in: HandIn) -> set[str]:
    players = (player for replay in hand_in.replays for player in replay.players)
    return {player.name for player in players if player.kind == "human"}


def _read_if_valid(path: Path) -> HandIn | Replay | None:
    with suppress(ArenaError):
        return load_shared_file(path) if path.is_file() else None
    return None


def _list_files(source: Path) -> list[Path]:
    paths = list(islice(walk_files(source), MAX_FILES + 1)) if source.is_dir() else [source]
    if not paths:
        raise ArenaError(f"There are no files in {source}.")
    if len(paths) > MAX_FILES:
        raise ArenaError(
            f"{source} has over {MAX_FILES:,} files. Give a directory of only replays."
        )
    return paths


def _import_path(ledger: Ledger, path: Path, zip_depth: int) -> list[ImportResult]:
    if is_zip_path(path) and zip_depth < _MAX_ZIP_DEPTH:
        return list(_import_zip(ledger, path, zip_depth))
    try:
        content = load_game_log(path) or load_shared_file(path)
    except ArenaError as error:
        message = str(error)
        if path.is_file() and SUFFIX not in path.name.lower():
            message = f"{path}: This is not a hand-in or a replay, which are {SUFFIX} files."
        return [ImportResult(path, error_message=message)]
    return [_import_content(ledger, path, content)]


def _import_zip(ledger: Ledger, path: Path, zip_depth: int) -> Iterator[ImportResult]:
    """Yield results that name each member as if the zip were a directory."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        directory = Path(name)
        try:
            extract_zip(path, directory)
            members = _list_files(directory)
        except ArenaError as error:
            yield ImportResult(path, error_message=f"{path}: {error}".replace(name, path.name))
            return
        for member in members:
            for result in _import_path(ledger, member, zip_depth + 1):
                message = result.error_message and result.error_message.replace(name, str(path))
                member_path = path / result.path.relative_to(directory)
                yield replace(result, path=member_path, error_message=message)


def _import_content(ledger: Ledger, path: Path, content: HandIn | Replay) -> ImportResult:
    """Store every replay of `content`, unless any fails verification."""
    replays = content.replays if isinstance(content, HandIn) else (content,)
    challenge = content.challenge if isinstance(content, HandIn) else None
    for replay in replays:
        try:
            verify_replay(replay)
        except ArenaError as error:
            prefix = f"Round {challenge.seeds.index(replay.seed) + 1}: " if challenge else ""
            return ImportResult(path, error_message=f"{path}: {prefix}{error}")
    stored = [ledger.store_if_new(replay) for replay in replays]
    if challenge:
        record_challenge(ledger, challenge)
    ids, new_ids = tuple(id for id, _ in stored), tuple(id for id, is_new in stored if is_new)
    return ImportResult(path, ids, new_ids, ledger.get_result(ids[0]).player, challenge)
