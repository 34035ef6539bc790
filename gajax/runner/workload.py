"""The runs of one batch that wait for a device."""

from collections import deque

import numpy as np

from gajax.runner.engine import Chunk, Engine, Limits, Tile
from gajax.runner.ledger import Ledger


class Workload:
    """Deals a batch's runs into tiles, and deals again those that a chunk left unfinished.

    A run keeps its lane, whoever its neighbours are, so that timing never changes its rounding.
    """

    def __init__(self, engine: Engine, ledger: Ledger, first_lane: int = 0) -> None:
        self.engine, self.ledger, self.first_lane = engine, ledger, first_lane
        self._fresh: deque[np.ndarray] = deque()
        self._lanes: list[deque[int]] = [deque() for _ in range(engine.width)]
        self._waiting = 0

    def lanes_of(self, rows: np.ndarray) -> np.ndarray:
        """The lane of each run."""
        return (rows + self.first_lane) % self.engine.width

    def enqueue(self, rows: np.ndarray) -> None:
        """Queue those of `rows` that have more to do."""
        rows = rows[self.ledger.running(rows)]
        begun = self.ledger.generation[rows] >= 0
        for row, lane in zip(
            rows[begun].tolist(), self.lanes_of(rows[begun]).tolist(), strict=True
        ):
            self._lanes[lane].append(row)
        self._waiting += int(begun.sum())
        if len(fresh := rows[~begun]):
            tiles = (fresh + self.first_lane) // self.engine.width
            self._fresh.extend(np.split(fresh, np.flatnonzero(np.diff(tiles)) + 1))

    @property
    def fresh_tiles(self) -> int:
        """How many tiles have yet to begin."""
        return len(self._fresh)

    @property
    def tiles(self) -> int:
        """About how many tiles wait."""
        return len(self._fresh) + -(-self._waiting // self.engine.width)

    def next_tile(self, fresh_first: bool, settle: bool) -> Tile | None:
        """A tile that is worth a device. With `settle`, even a nearly empty one is."""
        filled = [lane for lane in self._lanes if lane] if self._waiting else []
        full = len(filled) > self.engine.width * 3 // 4
        if self._fresh and (fresh_first or not full):
            return self._tile(self._fresh.popleft(), begun=False)
        if not (full or (filled and settle)):
            return None
        self._waiting -= len(filled)
        return self._tile(np.array([lane.popleft() for lane in filled]), begun=True)

    def limits(self, tile: Tile, seconds: float, others_wait: bool) -> Limits:
        """How far a chunk of `tile` may go."""
        rows, ledger = tile.rows[tile.busy], self.ledger
        left = ledger.limits[rows] - np.maximum(ledger.generation[rows], 0)
        if not ledger.batch.job.stop_rules:
            return Limits(int(left.min()), seconds, at_half=False)
        # A half-empty tile comes back, to be merged with another.
        return Limits(int(left.max()), seconds, at_half=others_wait)

    def enter(self, tile: Tile, chunk: Chunk) -> None:
        """Take a finished chunk, and queue its runs again."""
        self.ledger.enter(tile, chunk)
        self.enqueue(tile.rows[tile.busy])

    def _tile(self, rows: np.ndarray, begun: bool) -> Tile:
        lanes, width = self.lanes_of(rows), self.engine.width
        padded, busy = np.full(width, rows[0]), np.zeros(width, bool)
        padded[lanes], busy[lanes] = rows, True
        return Tile(padded, busy, self.ledger.states(padded) if begun else None)
