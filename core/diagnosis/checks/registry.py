"""Every check by the name that rules use. A check's module is imported when it is first needed."""

from importlib import import_module

from ..scene import Scene
from .verdict import Details, Verdict

CHECKS: dict[str, str] = {
}


def run_check(name: str, scene: Scene, details: Details) -> Verdict | None:
    module = import_module(f".{CHECKS[name]}", __package__)
    verdict: Verdict | None = getattr(module, name.replace("-", "_"))(scene, details)
    return verdict
