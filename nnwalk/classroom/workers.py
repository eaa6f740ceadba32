"""One job for each student, shared among processes when the class is large."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from itertools import islice
from math import ceil
from typing import TypeVar

# It is called with what is being done, how many students are done, and out of how many.
Progress = Callable[[str, int, int], None]
T = TypeVar("T")
R = TypeVar("R")

# Jobs go to a process this many at a time.
BATCH = 16
# With fewer students each, a process costs more to start than it saves.
FEWEST_EACH = 40
MOST_PROCESSES = 8


def usable_cores() -> int:
    if sys.platform == "linux":
        return min(len(os.sched_getaffinity(0)), MOST_PROCESSES)
    return min(os.cpu_count() or 1, MOST_PROCESSES)


def reported(items: Iterable[T], doing: str, count: int, progress: Progress | None) -> Iterator[T]:
    for done, item in enumerate(items, 1):
        if progress:
            progress(doing, done, count)
        yield item


def _start_worker() -> None:
    from multiprocessing import parent_process

    def leave_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    # Ctrl-C is the parent's to handle, and a parent that is killed must leave no worker behind.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _work_batch(work: Callable[[list[T]], Iterable[R]], batch: list[T]) -> list[R]:
    return list(work(batch))


def shared_out(
    work: Callable[[T], R], jobs: Iterable[T], count: int, most: int
) -> Generator[R, None, None]:
    """The results of `count` jobs, in order, from at most `most` processes.

    Jobs are taken as they are needed, so few are in memory at once.
    """
    return shared_in_batches(partial(map, work), jobs, count, most, together=1)


def shared_in_batches(
    work: Callable[[list[T]], Iterable[R]], jobs: Iterable[T], count: int, most: int, together: int
) -> Generator[R, None, None]:
    """As `shared_out`, for work that is quickest with `together` jobs at once."""
    processes = max(1, min(most, count // FEWEST_EACH))
    size, remaining = min(max(together, BATCH), ceil(count / processes)), iter(jobs)
    batches = iter(lambda: list(islice(remaining, size)), [])
    if processes == 1:
        for batch in batches:
            yield from work(batch)
        return

    from concurrent.futures import Future, ProcessPoolExecutor
    from multiprocessing import get_context

    context = get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(processes, context, _start_worker)
    waiting: deque[Future[list[R]]] = deque()
    try:
        for batch in batches:
            waiting.append(pool.submit(_work_batch, work, batch))
            if len(waiting) > 2 * processes:
                yield from waiting.popleft().result()
        for future in waiting:
            yield from future.result()
    finally:
        pool.shutdown(cancel_futures=True)
