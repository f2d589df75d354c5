"""Round robins, and Bradley-Terry ratings on one scale for agents and people."""

import json
import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations, cycle, islice

from openskill.models import BradleyTerryFull, BradleyTerryFullRating

from game.core.match import find_winner
from game.core.simulation import Outcome
from game.records.ledger import Ledger
from game.records.queries import PAIR_VERDICT, RULESET, get_ruleset_key
from game.records.replay import Replay
from game.records.setup import Setup
from game.runtime.paths import get_asset_path
from game.services.agents import AgentInfo, find_agent

# As in Elo ratings, a lead of 400 points means odds of ten to one. `random` is fixed at 1,000.
ANCHOR, ANCHOR_RATING = "random", 1000.0
_BETA = 400 / math.log(10) / math.sqrt(2)
_INITIAL_SIGMA = 350.0
_PROVISIONAL_SIGMA = 150.0
# The default gamma keeps sigma large for hundreds of games, which inflates the scale by half.
_MODEL = BradleyTerryFull(ANCHOR_RATING, _INITIAL_SIGMA, _BETA, gamma=lambda *_: 1.0, tau=0)
_HUMAN_TAU = 15.0  # people improve, so their sigma must not converge to zero

_EPOCH_GAMES = 120  # per agent
_MAX_EPOCHS = 20
_EPOCH_SIGMA = 60.0  # sigma is reset to this after each epoch
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
_MAX_UPDATES = 20_000  # over all epochs, unless two epochs need more
_MAX_RECENT_GAMES = 500  # per setup, for people's ratings

# The rows of a parameter that is a JSON list of pairs.
JSON_PAIRS = "(SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(?))"
_RANKS = {"win": [0, 1], "draw": [0, 0], "loss": [1, 0]}

# For each group of agents' names, each game's outcomes in the order of those names.
type GroupGames = Mapping[tuple[str, ...], Sequence[Sequence[Outcome]]]


@dataclass(frozen=True)
class PairResult:
    """The record of `a` against `b`."""

    a: str
    b: str
    wins: int
    draws: int
    losses: int


@dataclass(frozen=True)
class RatingPoint:
    """A person's rating after one round."""

    value: int
    change: int
    is_provisional: bool
    opponent: str  # the last one, in a round of three or more players
    played_at: str
    match_id: str
    round_number: int


@dataclass(frozen=True)
class Rating:
    value: float
    game_count: int  # one per opponent in each round
    is_provisional: bool  # the uncertainty is still large
    history: tuple[RatingPoint, ...] = field(default=(), repr=False)  # oldest first

    def get_change(self, replay: Replay) -> int | None:
        """Return the change that the round `replay` caused, or None if it was not rated."""
        round_key = replay.match_id, replay.round_number
        points = (p for p in reversed(self.history) if (p.match_id, p.round_number) == round_key)
        return next((point.change for point in points), None)


def format_rating(rating: Rating) -> str:
    return f"{rating.value:,.0f}" + " (provisional)" * rating.is_provisional


def compute_ratings(
    pairs: Iterable[PairResult], fixed_ratings: Mapping[str, float] | None = None
) -> dict[str, float]:
    """Return each player's rating, best first, independently of the order of `pairs`.

    The players of `fixed_ratings` keep those, which then define the scale instead of ANCHOR.

    OpenSkill updates online, so its result depends on the order and count of games. This trains
    for epochs of equal length, shuffled with a fixed seed, that sample each pair's distribution of
    verdicts, and averages the ratings over the second half of the epochs.
    """
    counts, fixed = _count_verdicts(pairs), fixed_ratings or {}
    names = sorted({name for pair in counts for name in pair})
    verdicts = {
        pair: sorted(count.elements())
        for pair, count in counts.items()
        if count.total() and not fixed.keys() >= set(pair)
    }
    sample_count = math.ceil(_EPOCH_GAMES / max(1, len(names) - 1))  # per pair and epoch
    epoch_count = min(_MAX_EPOCHS, max(2, _MAX_UPDATES // max(1, sample_count * len(verdicts))))
    rng, means = random.Random(0), dict.fromkeys(names, 0.0)
    skills = {name: _MODEL.rating() for name in names}
    for epoch in range(epoch_count):
        offset = (epoch * _GOLDEN_RATIO + 0.5) % 1  # a low-discrepancy sequence
        quantiles = [(index + offset) / sample_count for index in range(sample_count)]
        games = [(*pair, v[int(q * len(v))]) for pair, v in verdicts.items() for q in quantiles]
        rng.shuffle(games)
        for a, b, verdict in games:
            skill_a, skill_b = (_fix_skill(fixed[n]) if n in fixed else skills[n] for n in (a, b))
            skills[a], skills[b] = _update_skills(skill_a, skill_b, verdict)
        for name in names:
            skills[name] = _MODEL.rating(skills[name].mu, _EPOCH_SIGMA)
            if epoch >= epoch_count // 2:
                means[name] += skills[name].mu / (epoch_count - epoch_count // 2)
    shift = 0 if fixed else ANCHOR_RATING - means.get(ANCHOR, ANCHOR_RATING)
    ratings = {name: fixed.get(name, means[name] + shift) for name in names}
    return {name: round(ratings[name], 1) for name in sorted(names, key=lambda n: -ratings[n])}


@cache
def get_ladder_ratings(game: str) -> dict[str, float]:
    """Return the shipped agents' ratings under the default rules."""
    path = get_asset_path("ratings", f"{game}.json")
    rows = json.loads(path.read_bytes())["ratings"] if path.exists() else []
    return {row["agent"]: row["rating"] for row in rows}


def compute_player_ratings(
    ledger: Ledger,
    setup: Setup,
    agents: Sequence[AgentInfo],
    passed_ids: Collection[int] = (),
) -> dict[str, Rating]:
    """Return people's ratings from recent rounds against each other and the rated `agents`.

    An agent's result counts only if it has passed its check, in the ledger or in `passed_ids`.
    """
    agent_ratings = {
        key: agent.rating
        for key, agent in identify_stored_agents(ledger, setup, agents).items()
        if agent.rating is not None
    }
    rows = ledger.query(
        f"""
        SELECT subject.player, opponent.player, opponent.kind, opponent.agent_version,
            {PAIR_VERDICT} AS pair_verdict, subject.round,
            subject.played_at, subject.match, (SELECT number FROM rounds WHERE id = subject.round)
        FROM results AS subject
        JOIN results AS opponent ON opponent.round = subject.round AND opponent.id != subject.id
        WHERE subject.ruleset = {RULESET} AND subject.kind = 'human' AND subject.pace IS ?
            AND subject.verdict IS NOT NULL AND NOT opponent.assisted
            AND (NOT subject.assisted OR (pair_verdict = 'loss' AND opponent.kind = 'agent'))
            AND NOT (subject.ending = 'quit' AND opponent.ending = 'quit')
            AND IIF(opponent.kind = 'human',
                opponent.id > subject.id AND opponent.player != subject.player,
                (opponent.player, opponent.agent_version) IN {JSON_PAIRS}
                AND (opponent.id IN (SELECT value FROM json_each(?))
                    OR (SELECT passed FROM agent_checks WHERE result = opponent.id)))
        ORDER BY subject.id DESC LIMIT {_MAX_RECENT_GAMES}
        """,
        *get_ruleset_key(setup),
        setup.pace,
        json.dumps(list(agent_ratings)),
        json.dumps(list(passed_ids)),
    )
    skills: dict[str, BradleyTerryFullRating] = defaultdict(_MODEL.rating)
    game_counts: Counter[str] = Counter()
    points: dict[str, dict[int, RatingPoint]] = defaultdict(dict)  # by name and round id
    for name, opponent, kind, version, verdict, round_id, *round_fields in reversed(rows):
        pairings = [(name, opponent), (opponent, name)] if kind == "human" else [(name, opponent)]
        previous_values = {person: round(skills[person].mu) for person, _ in pairings}
        if kind == "human":
            skills[name], skills[opponent] = _update_skills(
                skills[name], skills[opponent], verdict, _HUMAN_TAU
            )
        else:  # an agent's policy is fixed, so its rating is too
            agent_skill = _fix_skill(agent_ratings[opponent, version])
            skills[name], _ = _update_skills(skills[name], agent_skill, verdict, _HUMAN_TAU)
        for person, other in pairings:
            game_counts[person] += 1
            value, earlier_point = round(skills[person].mu), points[person].get(round_id)
            change = (
                value - previous_values[person] + (earlier_point.change if earlier_point else 0)
            )
            is_provisional = skills[person].sigma > _PROVISIONAL_SIGMA
            points[person][round_id] = RatingPoint(
                value, change, is_provisional, other, *round_fields
            )
    histories = {name: tuple(round_points.values()) for name, round_points in points.items()}
    return {
        name: Rating(history[-1].value, game_counts[name], history[-1].is_provisional, history)
        for name, history in histories.items()
    }


def identify_stored_agents(
    ledger: Ledger, setup: Setup, agents: Sequence[AgentInfo]
) -> dict[tuple[str, str], AgentInfo]:
    """Return the agent of each (name, version) with results under `setup`, if it is in `agents`."""
    keys = ledger.query(
        f"SELECT DISTINCT player, agent_version FROM results WHERE ruleset = {RULESET} "
        "AND kind = 'agent'",
        *get_ruleset_key(setup),
    )
    return {key: agent for key in keys if (agent := find_agent(agents, *key))}


def _fix_skill(rating: float) -> BradleyTerryFullRating:
    return _MODEL.rating(rating, sigma=1)


def _count_verdicts(pairs: Iterable[PairResult]) -> dict[tuple[str, str], Counter[str]]:
    """Return the verdict counts by sorted pair of names, from the first name's perspective."""
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for pair in pairs:
        if pair.a < pair.b:
            counts[pair.a, pair.b].update(win=pair.wins, draw=pair.draws, loss=pair.losses)
        elif pair.a > pair.b:
            counts[pair.b, pair.a].update(win=pair.losses, draw=pair.draws, loss=pair.wins)
        else:  # self-play carries no information, but the player is still listed
            counts[pair.a, pair.b].clear()
    return dict(sorted(counts.items()))


def _update_skills(
    a: BradleyTerryFullRating, b: BradleyTerryFullRating, verdict: str, tau: float = 0
) -> tuple[BradleyTerryFullRating, BradleyTerryFullRating]:
    [a], [b] = _MODEL.rate([[a], [b]], ranks=list(_RANKS[verdict]), tau=tau)
    return a, b


def make_groups[Agent](agents: Sequence[Agent], seat_count: int) -> list[tuple[Agent, ...]]:
    """Return each combination of `agents` that fills `seat_count` seats.

    With more seats than agents there is one group, in which the agents repeat.
    """
    if 1 < len(agents) < seat_count:
        return [tuple(islice(cycle(agents), seat_count))]
    return list(combinations(agents, seat_count))


def count_pair_results(games: GroupGames) -> list[PairResult]:
    """Return the record of each pair of agents.

    One-seat groups are paired by game index, over the games that both have played.
    """
    solo = {group[0]: [game[0] for game in games[group]] for group in games if len(group) == 1}
    races = {(a, b): list(zip(solo[a], solo[b], strict=False)) for a, b in combinations(solo, 2)}
    winner_counts: dict[tuple[str, str], Counter[int | None]] = defaultdict(Counter)
    for group, group_games in (races or games).items():
        for (i, a), (j, b) in combinations(enumerate(group), 2):
            # An agent with several seats can be on either side of its opponent.
            pair, seats = ((b, a), (j, i)) if (b, a) in winner_counts else ((a, b), (i, j))
            winner_counts[pair].update(find_winner([g[s] for s in seats]) for g in group_games)
    return [
        PairResult(*pair, n[0], n[None], n[1])
        for pair, n in winner_counts.items()
        if pair[0] != pair[1]
    ]
