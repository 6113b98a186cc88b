"""Gives a project that takes its version from git tags the tags, and configures it again."""

from collections.abc import Iterator

from ..case import Case
from ..change import Advice
from ..plan import Plan
from ..reconfigure import configure_again
from ..steps.regenerate import regenerating
from ..steps.tags import FetchTags

_ID = "fetch-tags"


def fetch_tags(case: Case) -> Iterator[Plan]:
    checkout = case.facts.checkout
    if not (checkout and checkout.commit):
        text = "These sources are no git checkout, so they have no tags: build from a clone"
        yield Plan(_ID, "Build from a clone of the project", (Advice(text),))
    elif not checkout.remote:
        text = "This checkout has no remote to fetch tags from: add one, or tag a commit yourself"
        yield Plan(_ID, "Give the checkout a tag", (Advice(text, ("$ git tag -a VERSION",)),))
    else:
        fetch = FetchTags(checkout.root, checkout.remote, checkout.shallow)
        # The version was worked out while configuring, so building alone would keep the wrong one.
        # Regenerating comes first because it is then undone last, when the tags have gone.
        yield Plan(
            _ID,
            "Fetch the tags and configure again",
            (*regenerating(case), fetch, *configure_again(case)),
            rebuilds="what holds the version number",
            caution="The whole history of a large project is a large download."
            if checkout.shallow
            else "",
            trial_note="the tags have to be fetched first",
        )
