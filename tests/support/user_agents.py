"""Creates agents of the user quickly."""

import shutil

from agents.storage import paths

# Changes to Snake's or the duel's `ppo`, with which an iteration is 256 steps.
TINY_PPO = {"boards": 16, "rollout": 16, "batch": 64, "layers": "8", "threads": 1, "size": 8}
TINY_PPO |= {"checkpoint_steps": 1024, "validation_games": 4, "validation_length": 60}


def copy_shipped_agent(spec, shipped_name, name):
    """Store a shipped agent's file as the user's agent `name`, and return its path."""
    path = paths.get_user_agent_path(spec, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(paths.get_shipped_path(spec, shipped_name), path)
