"""Selects the importer for a file by its suffix."""

from pkgutil import resolve_name

from agents.importers.request import ImportRequest, save_imported
from agents.policies.player import PolicyPlayer
from agents.policies.policy import Policy
from agents.specs.card import Card
from game.core.errors import ArenaError
from game.core.match import Entrant, Episode

# Suffix -> its converter, imported on demand. Any other file is taken for an SB3 zip.
_CONVERTERS = {
    ".onnx": "agents.importers.onnx:convert_onnx",
    **dict.fromkeys((".npy", ".csv", ".json"), "agents.importers.table:convert_table"),
}
_PICKLE_SUFFIXES = (".pkl", ".pickle", ".pt", ".pth", ".joblib")
_TRIAL_MOVE_COUNT = 50


def import_model(request: ImportRequest) -> tuple[str, Card]:
    """Save the model of `request` as a user's agent, and return its name and card."""
    suffix = request.path.suffix.lower()
    if suffix in _PICKLE_SUFFIXES:
        raise ArenaError(
            f"{request.path} is a pickle, which is never loaded. Import an SB3 .zip, a network as "
            ".onnx, or a Q-table as .npy, .csv or .json."
        )
    if suffix not in _CONVERTERS:
        return save_imported(request, resolve_name("agents.importers.sb3:convert_model"))
    for flag, is_given in (
        ("--vecnormalize", request.vecnormalize is not None),
        ("--frame-stack", request.frame_stack > 1),
        ("--features-extractor", request.features_extractor is not None),
    ):
        if is_given:
            raise ArenaError(f"{flag} applies only to an SB3 zip. For {suffix}, use --wrapper.")
    return save_imported(request, _convert_and_try)


def _convert_and_try(request: ImportRequest) -> Policy:
    """Convert the model and play some moves, because its spaces do not prove that it can play."""
    policy: Policy = resolve_name(_CONVERTERS[request.path.suffix.lower()])(request)
    spec, rules = request.spec, policy.card.rules
    entrants = [
        Entrant(request.name, "agent", PolicyPlayer(policy)) for _ in range(spec.seat_count(rules))
    ]
    episode = Episode(spec, rules, 0, entrants)
    episode.run_steps(_TRIAL_MOVE_COUNT)
    if episode.error:
        raise episode.error
    return policy
