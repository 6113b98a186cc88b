"""What a recorder does once its run is over, whether or not anyone is attached."""

import shlex
import subprocess
from collections.abc import Mapping

from ..runs.folder import Run
from ..runs.pruning import prune
from ..settings import load_settings


def after_run(run: Run, environment: Mapping[str, str]) -> None:
    settings = load_settings()
    prune(settings.storage.keep_days, settings.storage.keep_bytes, spare=run)
    if settings.on_finish and (ending := run.ending()):
        # As variables, so that nothing of the build's is ever read as shell.
        about = {
            "BUILDMEDIC_RUN": run.id,
            "BUILDMEDIC_STATUS": run.status(),
            "BUILDMEDIC_EXIT_CODE": str(ending.exit_code),
            "BUILDMEDIC_COMMAND": shlex.join(run.steps[run.current_step()].command),
            "BUILDMEDIC_SECONDS": str(round(run.duration())),
        }
        subprocess.Popen(
            settings.on_finish,
            shell=True,
            cwd=run.request.cwd,
            env={**environment, **about},
            stdin=subprocess.DEVNULL,
        )
