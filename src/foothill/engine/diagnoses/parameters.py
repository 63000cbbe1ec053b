"""Routes, types and parameters."""

from foothill.engine.diagnoses.scene import Scene, diagnosis
from foothill.engine.hardware import TYPE_NAMES, Memory
from foothill.findings import rules
from foothill.findings.finding import Finding


@diagnosis
def vector_route(scene: Scene, memory: int) -> Finding:
    title = f"{scene.operand()} is in {Memory(memory).name}, and {scene.call} works on UB only"
    return scene.finding(rules.BAD_ROUTE, title)


@diagnosis
def scalar_route(scene: Scene, memory: int) -> Finding:
    return scene.finding(rules.BAD_ROUTE, f"the scalar unit reaches GM and UB, but not {Memory(memory).name}")


@diagnosis
def out_of_range(scene: Scene, field: str, value: int, least: int, most: int) -> Finding:
    allowed = f"from {least} to {most}" if least < most else str(least)
    title = f"{scene.call}: {field} is {value}, but must be {allowed}"
    return scene.finding(rules.PARAM_RANGE, title, help=f"keep {field} {allowed if least < most else f'at {least}'}")


@diagnosis
def indivisible(scene: Scene, field: str, value: int, divisor: int) -> Finding:
    title = f"{scene.call}: {field} is {value}, which is no multiple of {divisor}"
    return scene.finding(rules.PARAM_RANGE, title, help=f"{field} counts bytes: multiply by the size of an element")


@diagnosis
def nothing_to_do(scene: Scene, field: str) -> Finding:
    return scene.finding(rules.NO_OP, f"{scene.call} does nothing, since {field} is 0")


@diagnosis
def type_not_taken(scene: Scene, type: int, allowed: int) -> Finding:
    help = f"use {', '.join(name for number, name in enumerate(TYPE_NAMES) if allowed >> number & 1)}"
    return scene.finding(rules.UNSUPPORTED_DTYPE, f"{scene.call} does not take {TYPE_NAMES[type]}", help=help)


@diagnosis
def not_built(scene: Scene, what: str) -> Finding:
    return scene.finding(rules.UNSUPPORTED, f"Foothill does not support {scene.call} with {what}")


@diagnosis
def other_chip(scene: Scene, arch: int) -> Finding:
    return scene.finding(rules.UNSUPPORTED, f"Foothill does not support {scene.call} on dav-{arch}")


@diagnosis
def newer_instruction(scene: Scene) -> Finding:
    title = f"a newer Foothill compiled this {scene.call}"
    return scene.finding(rules.UNSUPPORTED, title, help="upgrade Foothill, or compile the kernel again")
