"""The comparison shows each agent's row as soon as that agent has finished."""

from threading import Event
from types import SimpleNamespace

from game.analysis.comparison import compare_player
from game.core.simulation import Outcome
from game.records.ledger import Ledger
from game.services.agents import AgentInfo
from game.ui.scenes import compare
from tests.support.replays import SNAKE_SETUP, make_replay
from tests.support.window_driver import WindowDriver


class BlockingProvider:
    """The agent `slow` finishes only once `resume` is set."""

    def __init__(self):
        self.resume = Event()

    def list_agents(self, spec, rules):
        return [AgentInfo(name, "") for name in ("weak", "strong", "slow")]

    def evaluate_agent(self, spec, name, rules, seeds):
        if name == "slow":
            self.resume.wait()
        return [Outcome({"weak": 1, "strong": 90, "slow": 5}[name], 9, "wall") for _ in seeds]


def test_rows_appear_before_the_summary_and_keep_the_selection(monkeypatch):
    ledger, provider, partial_results = Ledger(), BlockingProvider(), []
    ledger.store_replays(*(make_replay(seed=seed, Ada=4) for seed in range(8)))

    def receive_partial_result(comparison):
        partial_results.append(comparison)
        if len(comparison.opponents) == 2:
            provider.resume.set()

    result = compare_player(
        ledger, provider, SNAKE_SETUP, "Ada", on_partial_result=receive_partial_result
    )
    messages = ["Playing…", partial_results[-1]]
    worker = SimpleNamespace(
        poll=lambda: [messages.pop(0) for _ in messages[:]],
        is_running=True,
        result=None,
        error_message=None,
        kill=lambda: None,
    )
    monkeypatch.setattr(compare, "WorkerProcess", lambda *arguments: worker)
    driver = WindowDriver(game="snake")
    driver.context.navigator.push(scene := compare.CompareScene(driver.context, SNAKE_SETUP))
    driver.advance_time(0.1).press_keys("down")
    status, table, *_ = scene.get_widgets()
    assert status.text == "Playing…"
    assert [row.cells[0] for row in table.rows] == ["weak", "strong"]
    worker.is_running, worker.result = False, (result, None)
    driver.advance_time(0.1)
    summary, table, *_ = scene.get_widgets()
    assert summary.text == result.summary
    assert (len(table.rows), table.rows[scene.cursor.index].cells[0]) == (3, "strong")
