"""What a repair goes on to try when the fixes for a failure's cause have not helped.

No message calls for these, so they are not offered for an ordinary failure, such as a typo.
"""

from collections.abc import Iterable, Iterator

from .context import FixContext
from .plan import Plan
from .planning.flags import by_stand_ins
from .propose import plans_of

# The gentlest comes first. Each remedy decides for itself whether the failure is of its kind.
LAST_RESORTS = (
    "force-cuda",
    "regenerate-cython",
    "standard-headers",
    "other-dialect",
    "permissive",
    "gnu89-inline",
    "unix-line-ends",
    "platform-target",
    "install-unfound",
    "regenerate-configure",
    "compiler-of-its-day",
    "cmake-of-its-day",
    "other-build-system",
    "older-autotools",
)


def last_resorts(context: FixContext, offered: Iterable[Plan]) -> Iterator[Plan]:
    """Each plan is worked out only when it is asked for. `offered` are the cause's own plans."""
    yield from filter(None, (by_stand_ins(context, plan) for plan in offered))
    for name in LAST_RESORTS:
        plans = plans_of(name, context)
        yield from (plan for plan in plans if plan.automatic and not plan.is_guess)
