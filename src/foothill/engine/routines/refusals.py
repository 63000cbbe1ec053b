"""How a high-level function says no. A kernel stops there; the host's function leaves its results alone.

In a message, `name` stands for that parameter, and is shown as the user spelled the argument.
"""

from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.rules import Rule
from foothill.rounding import round_up
from foothill.status import Status


def refusal(message: str, help: str, rule: Rule = rules.PARAM_RANGE) -> AclError:
    return AclError(Status.INVALID_PARAM, message, help=help, rule=rule)


def require_range(name: str, value: int, least: int, most: int = 2**32 - 1) -> None:
    if not least <= value <= most:
        allowed = f"at least {least}" if most == 2**32 - 1 else f"from {least} to {most}" if least < most else least
        raise refusal(f"{name} is {value}, but must be {allowed}", f"make {name} {allowed}")


def require_multiple(name: str, value: int, divisor: int) -> None:
    if value % divisor:
        raise refusal(f"{name} is {value}, which is no multiple of {divisor}", f"pad it to {round_up(value, divisor)}")


def nothing_to_do() -> AclError:
    """To be reported, not raised."""
    return refusal("it does nothing, since the count is 0", "", rules.NO_OP)
