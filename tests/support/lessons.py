"""A lesson that trains in a fraction of a second, and in which only run `b` can learn."""

LESSON = """\
title = "Ice"
summary = "A summary."
game = "frozenlake"
recipe = "q-learning"
overlay = true

[settings]
is_slippery = false
decay = 1
least_epsilon = 0
steps = 8_000
checkpoint_steps = 4_000
validation_games = 1

[[steps]]
title = "The learning rate"
question = "Which?"
vary = "learning_rate"
a = { label = "Frozen", value = 0 }
b = { label = "Learning", value = 0.5 }
expect = "b"
reason = "A rate of 0 changes nothing."
"""


def write_lesson(directory, text=LESSON):
    directory.mkdir(parents=True, exist_ok=True)
    (path := directory / "ice.toml").write_text(text, "utf-8")
    return path
