"""One recipe over files and folders."""

from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

from engine.base.errors import HuememoError, located
from engine.base.progress import Progress, silent
from engine.batch.job import variants_of
from engine.batch.job_queue import JobQueue, executor_for
from engine.batch.masks import Masks, mask_name, require_masks_folder
from engine.batch.options import Options
from engine.batch.original import Original
from engine.batch.output.folder import OutputFolder
from engine.batch.output.guard import InputGuard
from engine.batch.output.naming import slot_of
from engine.batch.output.plan import Plan, Request, Requests
from engine.batch.palette_set import digest_set, shares_palette, with_shared_palette
from engine.batch.saved_masks import SavedMasks, require_own_folder
from engine.batch.sources import Source, find_sources
from engine.batch.summary import Failure, Summary, failure_of
from engine.recipe.filter import Filter

_HEARTBEAT = 0.1  # Seconds between calls of `progress` during a long file, so that it can stop us.


def run_batch(
    look: Filter, inputs: Sequence[Path], options: Options, progress: Progress = silent
) -> Summary:
    """Write the results that are missing or out of date.

    A file that fails is named in the summary. HuememoError means that the call itself is wrong.
    `progress` is called on the caller's thread, and may raise to stop the run.
    """
    if not inputs:
        raise HuememoError("there is nothing to work on. Name a picture or a folder.")
    require_masks_folder(options.masks)
    require_own_folder(options, list(inputs))
    found = find_sources(inputs, options.output, options.masks, options.save_masks, palettes=True)
    summary = Summary(options.output, passed_over=found.passed_over)
    summary.failures += [Failure(Path(path), reason) for path, reason in found.unreadable.items()]
    summary.notes += found.notes.values()
    if found.sources:
        look.require(progress)
        read_from: list[Path | str] = [*inputs, *found.links, *look.files]
        _Run(look, found.sources, read_from, options, progress, summary).finish()
    summary.failures = sorted(set(summary.failures))
    return summary


class _Run:
    def __init__(
        self,
        look: Filter,
        sources: list[Source],
        read_from: list[Path | str],
        options: Options,
        progress: Progress,
        summary: Summary,
    ) -> None:
        self.look, self.sources, self.options = look, sources, options
        self.progress, self.summary = progress, summary
        self.masks = Masks(options.masks, options.output, sources) if options.masks else None
        read_from += self.masks.paths() if self.masks else []
        self.guard = InputGuard(options.output, read_from, [source.path for source in sources])
        self.saved_masks, self.names = None, {}
        if folder := options.save_masks:
            guard = InputGuard(folder, read_from, [source.path for source in sources])
            self.saved_masks = SavedMasks(folder, guard, options.overwrite)
            self.names = {Path(source.path): source.name for source in sources}
        self.destination = OutputFolder(options, watching=False)
        executor = executor_for(options.scheduler, single_file=len(sources) == 1)
        self.jobs = JobQueue(executor, [self.destination])
        self.settled = 0

    def finish(self) -> None:
        options = self.options
        with closing(self.jobs):
            with located(options.output):
                self.destination.connect()
            set_digest = digest_set(self.palette_set) if shares_palette(self.look) else ""
            requests = list(map(Requests(self.look, options, set_digest).of, self.sources))
            self.destination.avoid({slot_of(each.wanted) for each in chain.from_iterable(requests)})
            for source, own in sorted(zip(self.sources, requests, strict=True), key=_is_converted):
                self._begin(source, own)
                self._report()
                while not self.jobs.has_room():
                    self._collect()
            while self.jobs.unfinished:
                self._collect()
        self.summary.notes += self.destination.notes
        self.summary.renamed.sort()

    def _original(self, source: Source) -> Original:
        masks = self.masks.masks_for(source, variants_of(self.look)) if self.masks else None
        return Original(Path(source.path), masks)

    @cached_property
    def palette_set(self) -> list[Original]:
        originals = []
        for source in self.sources:
            with suppress(HuememoError):
                originals.append(self._original(source))
        return originals

    @cached_property
    def ready_look(self) -> Filter:
        """Asked for only once a result is due: a run with nothing to do decodes nothing."""
        if not shares_palette(self.look):
            return self.look
        executor = None if self.options.scheduler else self.jobs.executor
        return with_shared_palette(
            self.look, self.palette_set, self.options, self.progress, executor
        )

    def _begin(self, source: Source, requests: list[Request]) -> None:
        try:
            plans = self.jobs.plan(self.destination, self._original(source), requests, self.guard)
        except (HuememoError, OSError) as error:
            self.summary.failures.append(failure_of(Path(source.path), error))
            plans = []
        for plan in plans:
            saved, variant = self.saved_masks, plan.request.variant
            if saved and not saved.path_for(mask_name(source.name, variant)).exists():
                plan.is_due = not plan.error
        if any(plan.is_due for plan in plans):
            self.jobs.submit(self.destination, plans, self.ready_look)
        else:
            self._settle(plans)

    def _collect(self) -> None:
        for submission in self.jobs.collect(_HEARTBEAT):
            self._settle(submission.plans)
        self._report()

    def _settle(self, plans: list[Plan]) -> None:
        self.settled += 1
        for plan in plans:
            if plan.error:
                self.summary.failures.append(failure_of(plan.original.path, plan.error))
                continue
            if plan.result:
                self.summary.add(plan.original.path, plan.result)
                self._save_mask(plan.original.path, plan.request.variant, plan.result.mask)
            else:
                self.summary.skipped += 1
            if plan.entry.number > 1:
                self.summary.renamed.append((plan.original.path, plan.target))

    def _save_mask(self, source: Path, variant: str, content: bytes | None) -> None:
        try:
            if self.saved_masks and content:
                note = self.saved_masks.save(
                    source, mask_name(self.names[source], variant), content
                )
                self.summary.notes += [note] if note else []
        except (HuememoError, OSError) as error:
            self.summary.failures.append(failure_of(source, error))

    def _report(self) -> None:
        total = len(self.sources)
        self.progress(f"{self.settled:,} of {total:,} pictures", self.settled / total)


def _is_converted(item: tuple[Source, list[Request]]) -> bool:
    """Of photo.png and photo.heic, the one that keeps its format goes first, and keeps its name."""
    source, requests = item
    return source.name.rpartition(".")[2] != requests[0].wanted.rpartition(".")[2]
