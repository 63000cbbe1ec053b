"""Values that were never written, or never read."""

from foothill.engine.diagnoses.scene import Scene, diagnosis
from foothill.engine.hardware import Memory
from foothill.findings import rules
from foothill.findings.finding import Finding


def _cause(scene: Scene) -> str:
    if scene.other.address == scene.origin.address:
        return ""
    if scene.other.argument < 0:
        return "leaves them undefined"
    return f"reads them from {scene.there.name(scene.other.argument, 'its source')}, which nothing had written there"


@diagnosis
def never_written_stored(scene: Scene) -> Finding:
    title = f"{scene.call} stores values to GM that were never written"
    help = "check the counts and masks that fill the tensor; to store only its filled part, use DataCopyPad"
    return scene.finding(
        rules.UNINITIALIZED, title, f"they are in {scene.operand('its source')}", _cause(scene), help=help
    )


@diagnosis
def never_written_read(scene: Scene, memory: int) -> Finding:
    title = f"{scene.call} reads a value in {Memory(memory).name} that was never written"
    return scene.finding(rules.UNINITIALIZED, title, "reads it as a scalar", _cause(scene))


@diagnosis
def never_written_workspace(scene: Scene) -> Finding:
    title = f"{scene.call} needs zeros in {scene.operand('its workspace')}, which was never written"
    return scene.finding(rules.UNINITIALIZED, title, help="clear it with aclrtMemset before the launch")


@diagnosis
def never_written_combined(scene: Scene) -> Finding:
    title = f"{scene.call} is atomic, and {scene.operand('its destination')} was never written"
    help = "give it a first value, with aclrtMemset or a plain copy; or turn the mode off with DisableDmaAtomic"
    return scene.finding(rules.UNINITIALIZED, title, "combines with whatever is there", help=help)


@diagnosis
def overwritten_unread(scene: Scene) -> Finding:
    title = f"{scene.call} overwrites {scene.operand()}, and nothing has read what a copy brought there"
    return scene.finding(rules.UNUSED_COPY, title, "overwrites all of it", "copies it in from GM")
