"""`buildmedic fix [ID]` and `buildmedic recheck`: the two that answer the last build."""

import math
from argparse import Namespace
from contextlib import closing

from ...core.app.listing import chosen_run, run_to_fix
from ...core.app.sessions.run_session import RunSession
from ...core.app.snapshot import Snapshot
from ...core.remedies.plan import Plan, default_plan
from ..following import conclusion, finish, follow_own, open_run
from ..text import plans as plan_text
from ..text.json_view import plan_json, snapshot_json
from ..text.output import Line, agrees, is_interactive, say, write_json, write_lines


def run(options: Namespace) -> int:
    with closing(open_run(run_to_fix(say))) as session:
        return _fix(session, options)


def recheck(options: Namespace) -> int:
    session = open_run(chosen_run(None, say))
    session.builds.recheck()
    return finish(follow_own(session, options.style), options.style)


def _fix(session: RunSession, options: Namespace) -> int:
    snapshot, plan = _choose(session, options)
    refusal = _refusal(plan, snapshot)
    if not options.json:
        write_lines(_preview(plan, snapshot))
    if not (refusal or options.dry_run or options.yes):
        if options.json or not is_interactive():
            refusal = "nothing was changed; --yes applies the fix"
        elif not agrees("Apply it and build again?"):
            refusal = "nothing was changed"
    if refusal or options.dry_run or plan is None:
        if options.json:
            chosen = {"fixes": [plan_json(plan)]} if plan and options.id else {}
            write_json(snapshot_json(snapshot) | chosen | {"applied": None})
        if refusal:
            say(refusal)
        return 1 if refusal else 0
    session.builds.apply(plan, say)
    return finish(follow_own(session, options.style), options.style, applied=plan_json(plan))


def _choose(session: RunSession, options: Namespace) -> tuple[Snapshot, Plan | None]:
    builds = session.builds
    tries_all = not (options.id or options.no_trial)
    builds.set_trial_depth("none" if not tries_all else "jobs" if options.dry_run else "configure")
    snapshot = conclusion(session, math.inf, hint="--no-trial skips trials")
    if not options.id:
        return snapshot, default_plan(snapshot.plans)
    plan = builds.plan_named(options.id, snapshot.plans)
    if plan.can_be_tried and not options.no_trial:
        if is_interactive():
            say(f"trying: {plan.title}; --no-trial skips trials")
        plan = builds.try_plan(plan, may_configure=not options.dry_run)
    return snapshot, plan


def _refusal(plan: Plan | None, snapshot: Snapshot) -> str | None:
    if plan:
        return None if plan.automatic else "this fix has to be carried out by hand"
    if changed := next((other for other in snapshot.plans if other.id == "build-again"), None):
        return f"{changed.title}; build again"
    if any(other.automatic for other in snapshot.plans):
        return "no fix is safe to choose for you; `buildmedic fix ID` applies one all the same"
    if diagnosis := snapshot.pinned:
        return (
            f"there is no automatic fix for this ({diagnosis.cause.id}): {diagnosis.cause.summary}"
        )
    return f"nothing to fix: the last build {snapshot.status}; build again to see how things stand"


def _preview(plan: Plan | None, snapshot: Snapshot) -> list[Line]:
    lines: list[Line] = []
    if plan and snapshot.diagnosis:
        lines += [
            ((snapshot.diagnosis.cause.id, "cyan"), "  ", snapshot.diagnosis.cause.summary),
            (),
        ]
    lines += plan_text.preview(plan) if plan else ()
    if others := tuple(other for other in snapshot.plans if not plan or other.id != plan.id):
        lines += [(), (("Other fixes", "bold"),)] if plan else [(("Fixes", "bold"),)]
        lines += plan_text.listing(others)
    return lines
