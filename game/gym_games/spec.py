"""The `GameSpec` of a record. Building it imports nothing."""

from functools import partial

from game.core.spec import STEP_LIMIT_ENDING, GameSpec
from game.gym_games import reproducibility, source
from game.gym_games.keywords import STEP_LIMIT_OPTION, get_changed_keywords, make_rule_options
from game.gym_games.record import GymRecord


def make_spec(record: GymRecord) -> GameSpec:
    make_env = partial(source.make_env, record)
    return GameSpec.from_gymnasium(
        record.id,
        make_env,
        id=record.id,
        title=record.title,
        rules_version=record.rules_version,
        endings={
            "terminated": "Game over",
            "truncated": "Out of time",
            STEP_LIMIT_ENDING: "Stopped at the step limit",
        },
        score_decimals=3,
        rule_options=make_rule_options(record),
        env_keywords=lambda rules: (
            get_changed_keywords(record, rules) | {STEP_LIMIT_OPTION: rules[STEP_LIMIT_OPTION]}
        ),
        has_own_step_limit=record.step_limit is not None,
        code_references=(record.reference,) if record.reference else (),
        is_reproducible=partial(reproducibility.is_reproducible, record, make_env),
        mark_irreproducible=partial(reproducibility.mark_irreproducible, record),
        **record.preset,
    )
