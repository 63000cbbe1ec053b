"""How the Python API gets estimates. python_api/profiles.py is the other end."""

import json

from foothill.abi.ctype import Address, Out
from foothill.api.card import card
from foothill.api.collecting import place
from foothill.errors import AclError
from foothill.profiling.records import Launch
from foothill.runtime.estimates import MAX_LAUNCHES, OwnProfile
from foothill.runtime.thread import Thread
from foothill.status import Status


@card.function("foothillStartProfile")
def start(thread: Thread) -> None:
    """Internal. From now on, the estimates for this process's kernels wait for it to take them."""
    profile = thread.process.part(OwnProfile)
    if profile.launches is not None:
        raise AclError(Status.RT_PARAM_INVALID, "the card is already making a profile")
    profile.launches = []


@card.function("foothillTakeProfile")
def take(thread: Thread, text: Out[Address] | None) -> None:
    """Internal. Ends the profile, and gives JSON that the caller frees."""
    from foothill.profiling import summary  # Rich is slow to import

    profile = thread.process.part(OwnProfile)
    launches, profile.launches = profile.launches or [], None
    if text is None:
        return
    if len(launches) > MAX_LAUNCHES:
        raise AclError(Status.RT_PARAM_INVALID, f"a profile holds at most {MAX_LAUNCHES:,} launches")
    whole = {"text": summary.render(launches, thread.process.machine.chip), "launches": list(map(_describe, launches))}
    text.set(thread.place(json.dumps(whole).encode()))


def _describe(launch: Launch) -> dict[str, object]:
    estimate = launch.estimate
    plain = ("kernel", "blocks", "microseconds", "busy", "bounding_pipe", "moved_bytes", "peak_bytes", "caveats")
    advice = [(each.topic, each.text, place(each.location)) for each in estimate.advice]
    return {name: getattr(estimate, name) for name in plain} | {"place": place(launch.location), "advice": advice}
