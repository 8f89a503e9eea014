"""A recipe that follows the edits to its files, and keeps its last good state."""

import time
from pathlib import Path

from engine.base.errors import HuememoError
from engine.base.progress import Progress
from engine.batch.palette_set import shares_palette
from engine.batch.stamps import Stamp, stamp_of
from engine.batch.watch.config import WatchConfig
from engine.batch.watch.log import Log, LogRecord
from engine.recipe.filter import Filter
from engine.recipe.loading import load

_QUIET_PERIOD = 0.25  # Seconds without a change before a save counts as finished.
# A broken recipe may name a file that is yet to come, and which we therefore can't watch. It is
# tried again this many seconds later, or later still if trying would take over 0.5% of the time.
_RETRY, _RETRY_SHARE = 2.0, 0.005


class LiveRecipe:
    """Raises HuememoError if the recipe is broken from the start."""

    def __init__(self, watch: WatchConfig, log: Log, progress: Progress) -> None:
        self.name, self._log, self._progress = watch.recipe, log, progress
        self._space, self._layout = watch.table_space, watch.table_layout
        self._last_error: str | None = None
        self._reload_at = float("inf")
        self._stamps: dict[Path, Stamp] = {}
        self.is_being_saved = False
        self.look = self._load()

    def refresh(self, now: float) -> bool:
        """Reload it if its files were saved. Returns whether `look` does something else now."""
        stamps = {path: stamp_of(path) for path in self._stamps}
        if stamps != self._stamps:
            self._stamps, self._reload_at = stamps, now + _QUIET_PERIOD
            self.is_being_saved, self._last_error = True, None
        if now < self._reload_at:
            return False
        self.is_being_saved, self._reload_at = False, float("inf")
        began = time.thread_time()
        try:
            look = self._load()
        except (HuememoError, OSError) as error:
            cost = time.thread_time() - began
            self._reload_at = time.monotonic() + max(_RETRY, cost / _RETRY_SHARE)
            if str(error) != self._last_error:
                self._last_error = str(error)
                self._log(LogRecord("warning", f"{error} The last good recipe stays in use."))
            return False
        self._log(LogRecord("note", f"Reloaded {self.name}."))
        changed, self.look = look.fingerprint != self.look.fingerprint, look
        return changed

    def _load(self) -> Filter:
        began = time.time()
        look = load(self.name, self._progress, space=self._space, layout=self._layout)
        if shares_palette(look):
            raise HuememoError(
                f"{self.name}: `shared` needs the whole set of files, which a hot folder never "
                "has. Choose the palette once with `engine quantize`, and name it as `palette`."
            )
        look.require(self._progress)
        # Learning takes seconds. A file that was saved meanwhile must still count as changed.
        self._stamps = {
            path: self._stamps.get(path) or (() if _saved_since(path, began) else stamp_of(path))
            for path in look.files
        }
        return look


def _saved_since(path: Path, moment: float) -> bool:
    try:
        return moment < path.stat().st_mtime <= time.time()
    except OSError:
        return True
