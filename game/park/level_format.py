"""The park's tiles, and the analysis that the level editor displays."""

from game.core.formatting import format_count, replace_minus_sign
from game.core.level_format import LevelAnalysis, Tile, TileGrid
from game.park.level_parser import MAX_CHARACTERS, MAX_DIMENSION, decode_rows, parse_level
from game.park.levels import get_built_in_levels
from game.park.state import (
    EXIT_SYMBOL,
    MAX_SOLVER_CELLS,
    MAX_SOLVER_ITEMS,
    SYMBOLS,
    Cell,
    ParkState,
    is_item,
)


class ParkLevelFormat:
    option_name = "level"
    tiles = (
        Tile(SYMBOLS[Cell.GRASS], "Grass", "tuft"),
        Tile(SYMBOLS[Cell.HEDGE], "Hedge", "hedge"),
        Tile(SYMBOLS[Cell.BONE], "Bone", "bone"),
        Tile(SYMBOLS[Cell.ROBOT], "Robot", "robot"),
        Tile(SYMBOLS[Cell.KIKO], "Kiko", "kiko", is_unique=True),
        Tile(SYMBOLS[Cell.KAY], "Kay", "kay", is_unique=True),
        Tile(EXIT_SYMBOL, "Gate", "gate", is_unique=True),
    )
    max_dimension = MAX_DIMENSION
    max_file_bytes = MAX_CHARACTERS
    blank_grid = ("D.....", "......", "......", "......", "......", ".....X")

    def parse_grid(self, text: str, source: str) -> TileGrid:
        return tuple(str(parse_level(text, source)).split())

    def find_built_in_grid(self, name: str) -> TileGrid | None:
        text = get_built_in_levels().get(name.strip().lower())
        return tuple(text.split()) if text else None

    def build_state(self, grid: TileGrid) -> ParkState:
        return decode_rows(grid)

    def analyze_grid(self, grid: TileGrid) -> LevelAnalysis:
        symbols = "".join(grid)
        if SYMBOLS[Cell.KIKO] not in symbols:
            return LevelAnalysis(False, "Kiko is missing", "Put Kiko where the game should start.")
        if EXIT_SYMBOL not in symbols:
            return LevelAnalysis(False, "The gate is missing", "Put it where Kiko should get out.")
        if not _is_exit_reachable(grid):
            return LevelAnalysis(False, "No way out", _describe_obstacle(grid))
        state = decode_rows(grid)
        if not state.within_solver_reach:
            return LevelAnalysis(True, "Too big for par", _describe_solver_limit(state))
        return _compute_par(state)


def _is_exit_reachable(grid: TileGrid, *removed_cells: Cell) -> bool:
    """Return whether Kiko can exit once every one of `removed_cells` is replaced by grass."""
    from game.park.coach import is_exit_reachable  # imports Numba

    state = decode_rows(grid)
    for cell in removed_cells:
        state.cells[state.cells == cell] = Cell.GRASS
    return is_exit_reachable(state)


def _describe_obstacle(grid: TileGrid) -> str:
    if _is_exit_reachable(grid, Cell.KAY):
        return "Kay blocks the only way to the gate, and has nowhere to step aside."
    if _is_exit_reachable(grid, Cell.KAY, Cell.ROBOT):
        return "A robot blocks the way to the gate, and nobody can pounce on it from a corner."
    return "Hedges shut Kiko off from the gate. Open a path."


def _describe_solver_limit(state: ParkState) -> str:
    excess = (
        f"{MAX_SOLVER_CELLS} cells, and this park has {state.cells.size:,}"
        if state.cells.size > MAX_SOLVER_CELLS
        else f"{MAX_SOLVER_ITEMS} robots and bones, and this park has {is_item(state.cells).sum()}"
    )
    return f"The solver takes up to {excess}. Play it to be sure of a way out."


def _compute_par(state: ParkState) -> LevelAnalysis:
    from game.park.coach import ParkCoach  # imports Numba

    coach = ParkCoach()
    if (values := coach.move_values(state)) is None:
        limit = state.move_limit
        return LevelAnalysis(True, "No par", f"The best route takes more than {limit} moves.")
    plan = coach.plan(state)
    return LevelAnalysis(
        True,
        f"Par {replace_minus_sign(f'{values.max():z.1f}')}",
        f"The best score takes {format_count(len(plan), 'move')}.",
    )
