"""Wraps an agent file in a bot, if it needs an observation function that was handed in with it.

The function is a student's code, so it has to run under a bot's limits. The bot's process has a
private data directory, so naming the function there does not make the teacher's trust it.
"""

from agents.bots.supervision.host import can_play_in_host
from agents.storage.agent_file import read_card
from agents.storage.paths import AGENT_SUFFIX
from agents.submissions.entry_point import EntryPoint
from agents.submissions.scoring import Schedule
from game.runtime.files import find_unused_path
from game.runtime.user_code import format_code_name, is_code_reference

_BOT_SOURCE = """\
import agents
from game.runtime.user_code import store_file

store_file({file_name!r})
player = agents.load({game!r}, {agent_name!r}, **{rules!r})

class Agent:
    options, act = player.options, player.act
"""


def wrap_agent_file(schedule: Schedule, entry_point: EntryPoint) -> EntryPoint:
    """Write a bot beside the agent file and return it, or else return `entry_point`."""
    path, spec, rules = entry_point.path, schedule.spec, schedule.rules
    if path.suffix.lower() != AGENT_SUFFIX or not can_play_in_host(spec, rules):
        return entry_point
    card = read_card(path)
    reference = card.options.get("observation")
    file_name = format_code_name(reference).rpartition(":")[0]
    if card.wrappers or not (is_code_reference(reference) and path.with_name(file_name).is_file()):
        return entry_point
    bot_path = find_unused_path(path.with_name("agent_file.py"))
    fields = {"file_name": file_name, "game": spec.id, "agent_name": path.name, "rules": rules}
    bot_path.write_text(_BOT_SOURCE.format(**fields), "utf-8")
    return EntryPoint(bot_path, "Agent")
