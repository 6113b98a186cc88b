"""Works out plans and tries them one by one in a thread, publishing each result as it comes."""

import threading
from collections.abc import Callable

from ..background import Task
from ..fixes.case import Case
from ..fixes.plan import Plan
from ..fixes.propose import ranked, try_plan

_CLEAN_UP_SECONDS = 3.0


class Trials:
    def __init__(
        self, case: Case, propose: Callable[[Case], tuple[Plan, ...]], try_them: bool
    ) -> None:
        self.case = case
        self.plans: tuple[Plan, ...] = ()
        self.are_proposed = False
        self._cancel = threading.Event()
        self._task = Task(lambda: self._work(propose, try_them))

    @property
    def are_running(self) -> bool:
        if not self._task.wait(0):
            return True
        self._task.result()
        return False

    def cancel(self) -> None:
        self._cancel.set()

    def close(self) -> None:
        """Waits for the trial under way to be killed and its scratch space removed."""
        self.cancel()
        self._task.wait(_CLEAN_UP_SECONDS)

    def _work(self, propose: Callable[[Case], tuple[Plan, ...]], try_them: bool) -> None:
        plans = list(propose(self.case))
        self.plans, self.are_proposed = tuple(plans), True
        for index, plan in enumerate(plans if try_them else ()):
            if self._cancel.is_set():
                break
            plans[index] = try_plan(plan, self.case, self._cancel)
            self.plans = ranked(plans)
