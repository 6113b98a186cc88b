"""Mends the damage of an edit during a build.

A job that read the file before the edit and ended after it leaves a product that is newer than
the edit, which make and ninja then take for up to date.
"""

import os
from collections.abc import Collection
from contextlib import suppress

from ...base.files import modified
from ...changes.outdating import set_back
from ...project.systems.build import Build
from ...recorder.jobs.job_log import read_job_log
from ...runs.folder import Run


def outdate_since(edited: int, sources: Collection[str], build: Build, run: Run) -> list[str]:
    """Dates what the run made after the time `edited` to just before it. They all get one time, so
    only what depends on the `sources` is made again. Returns the files whose times it changed."""
    folder = build.build_folder
    if not build.graph:
        # What a script makes is not known, so nothing is left but to make the sources newer.
        for path in sources:
            with suppress(OSError):
                os.utime(path)
        return [*sources, *map(os.path.realpath, sources)]
    # A recipe may run builds of its own, whose compiles only the recorder has seen.
    seen = (job.output for job in read_job_log(run).sampled if job.output)
    homes = (folder, run.request.project_root)
    names = {
        *build.graph,
        *build.targets(),
        *(os.path.join(h, name) for name in seen for h in homes),
    }
    end = (run.started + run.duration()) * 1e9
    made = (os.path.join(folder, name) for name in names if edited <= modified(folder, name) <= end)
    products = set(filter(os.path.isfile, map(os.path.realpath, made)))
    products.difference_update(map(os.path.realpath, sources))
    set_back(products, edited - 1)
    return list(products)
