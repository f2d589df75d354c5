"""The entry point of a `SubprocessBot`'s process.

The parent sends the bot's path, its class name and the action space, and then
`(turn, starts_episode)` requests. Each reply is a `(tag, payload)` pair:

    "loaded", options       the class exists
    "ready", None           the instance for a new episode exists
    "pending", None         `act` returned None, and is being polled
    "action", action
    "error", BotFailure     the last reply
"""

from functools import partial

from agents.bots.runner import BotRunner
from game.runtime.ipc import ParentConnection


def main() -> None:
    parent = ParentConnection()
    runner = BotRunner(*parent.inbox.get())
    report_pending = partial(parent.send, ("pending", None))
    try:
        parent.send(("loaded", runner.read_options()))
        while True:
            turn, starts_episode = parent.inbox.get()
            if starts_episode:
                runner.start_episode(turn)
                parent.send(("ready", None))
            parent.send(("action", runner.get_action(turn, report_pending)))
    except BaseException as error:
        parent.send(("error", runner.describe_failure(error)))


if __name__ == "__main__":
    main()
