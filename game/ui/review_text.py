"""The sentences of the review scene, for exact, survival and adversarial oracles."""

from collections import Counter
from dataclasses import dataclass

from game.analysis.grading import (
    CORNERED,
    CRASHED,
    GRADES,
    LOSS_TOLERANCE,
    OUT_OF_MOVES,
    PROBABLY_TRAPPED,
    TRAPPED,
    GradedMove,
    Review,
    format_par,
    is_expected_value,
)
from game.draw import theme
from game.draw.labels import truncate_name
from game.records.replay import Replay
from game.ui.widgets.base import Paragraph, make_caption

_CONSEQUENCES = {
    CRASHED: "crashed",
    TRAPPED: "left no way out",
    PROBABLY_TRAPPED: "probably left no way out",
    CORNERED: "left it to a guess",
}


@dataclass(frozen=True)
class ReviewText:
    review: Review
    replay: Replay
    player_index: int

    @property
    def has_exact_losses(self) -> bool:
        """Whether losses are in score units. Otherwise a move is only safe or fatal."""
        return self.review.par is not None

    @property
    def _has_opponent(self) -> bool:
        return self.replay.setup.seat_count > 1

    @property
    def _name(self) -> str:
        return truncate_name(self.replay.players[self.player_index].name)

    def format_loss(self, loss: float) -> str:
        decimals = self.replay.setup.spec.score_decimals or 2
        if LOSS_TOLERANCE < loss < 10**-decimals / 2:
            return f"<{10**-decimals}"
        return f"{loss:z.{decimals}f}" if self.has_exact_losses else ""

    def build_summary(self) -> list[Paragraph]:
        moves, par, spec = self.review.moves, self.review.par, self.replay.setup.spec
        if self._has_opponent:
            if not moves:
                return [Paragraph("Looks for the move that lost the game.")]
            limits = (
                f"The search looks {moves[0].search_depth} moves ahead, without new apples, "
                "and assumes that the rival guesses every move."
            )
            return [Paragraph("The last chance not to lose.", gap=4), make_caption(limits)]
        if par is None:
            return [Paragraph("The last moment at which there was still a way to survive.")]
        loss_text = f"Your moves lost {self.format_loss(sum(graded.loss for graded in moves))}."
        # In a stochastic game, losses do not sum to par - score.
        if is_expected_value(spec, par):
            loss_text = "Luck is left out."
        counts = Counter(graded.grade for graded in moves)
        grades = " · ".join(f"{grade} {counts[grade]}" for grade in GRADES if counts[grade])
        return [Paragraph(f"Par {format_par(spec, par)}. {loss_text}", gap=4), make_caption(grades)]

    def describe_empty_review(self) -> str:
        if not self._has_opponent:
            return "There is no move to improve on."
        verdict = self.replay.verdicts[self.player_index]
        if verdict in ("win", "draw"):
            return f"{self._name} {'won' if verdict == 'win' else 'drew'}: there is no losing move."
        if self.replay.players[self.player_index].outcome.ending == OUT_OF_MOVES:
            return "The moves ran out: no single move lost the game."
        return "The search found no losing move."

    def describe_played_move(self, graded: GradedMove) -> Paragraph:
        owner = f"{self._name}'s" if self._has_opponent else "Your"
        consequence = _CONSEQUENCES.get(graded.grade) or f"lost {self.format_loss(graded.loss)}"
        return Paragraph(
            f"{owner} move {graded.move + 1:,} {consequence}. Can you find a better one?"
        )

    def describe_best_move(self, graded: GradedMove) -> Paragraph:
        if graded.best_action == graded.action:
            return Paragraph("No move was better: the game ran out of moves here.")
        if self.has_exact_losses:
            gain_text = f"keeps {self.format_loss(graded.loss)} more"
        elif self._has_opponent:
            gain_text = f"cannot be beaten in the next {graded.search_depth} moves"
        else:
            gain_text = "gets out alive"
        return Paragraph(f"The move with the star {gain_text}.", color=theme.GOOD)

    def describe_retry(self, loss: float, hint_key: str) -> Paragraph:
        """Describe a retried move whose `loss` is NaN if the oracle's search is inconclusive."""
        if loss <= LOSS_TOLERANCE:
            praise = (
                "The search finds no way to beat that"
                if self._has_opponent
                else "No move is better than that"
            )
            return Paragraph(f"Yes! {praise}.", color=theme.GOOD, bold=True)
        loss_text = (
            f"loses {self.format_loss(loss)}" if self.has_exact_losses else "is not a sure way out"
        )
        return Paragraph(f"That {loss_text}. Try another, or press {hint_key}.", color=theme.GOLD)
