"""Signs of a race in a saved log. A recorded run needs no guess: `recheck` settles it."""

import posixpath
import re

from ..scene import Scene
from .verdict import Details, Verdict, noted

_MAKES = r"(?:[Gg]enerating|GEN|[Ww]riting|[Cc]reating|UPD|Linking \w+ \w+ library|ar \w+|AR|-o|>)"


def made_by_another_job(scene: Scene, details: Details) -> Verdict | None:
    log = scene.log
    if scene.facts or not re.search(r"Waiting for unfinished jobs|make .{0,80}-j", log.uniform):
        return None
    path = details.get("header") or details.get("path") or details.get("object")
    if path and "-o " + path in (scene.failure.command or ""):
        path = posixpath.dirname(path)
        step = rf"^mkdir (?:-p )?{re.escape(path)}/?$"
    elif path:
        step = rf"(?<!\S){_MAKES} ?(?:\S{{0,300}}/)?{re.escape(posixpath.basename(path))}(?![\w.])"
    elif library := details.get("library"):
        path = f"lib{library}"
        step = rf"(?<!\S){_MAKES} (?:\S{{0,300}}/)?{re.escape(path)}\.(?:a|so)\b"
    made = re.search(step, log.uniform, re.MULTILINE) if path else None
    return noted(f"Another job ran: {log.quote(made)}", target=path) if made else None
