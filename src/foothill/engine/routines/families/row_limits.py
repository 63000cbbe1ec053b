"""The limits that softmax and the normalizations share. Both have a faster path for rows in "basic blocks"."""

from foothill.engine.routines.refusals import refusal, require_multiple, require_range
from foothill.findings import rules

BASIC_ROWS, BASIC_COLUMNS = 8, 64
MAX_BASIC_WIDTH = 2048 - BASIC_COLUMNS


def is_basic(rows: int, width: int) -> bool:
    return rows % BASIC_ROWS == 0 and width % BASIC_COLUMNS == 0


def require_basic_width(name: str, width: int) -> None:
    require_multiple(f"a basic block's {name}", width, BASIC_COLUMNS)
    require_range(f"a basic block's {name}", width, BASIC_COLUMNS, MAX_BASIC_WIDTH)


def require_real_size(type_size: int) -> None:
    if type_size not in (2, 4):
        raise refusal(f"the type's size is {type_size}", "use that of half or float")


def require_room(room: int, least: int) -> None:
    """For a function that plans."""
    if room < least:
        message = f"the temporary buffer has {room} bytes, and {least} are needed"
        raise refusal(message, f"plan for at least {least} bytes", rules.TEMPORARY_TOO_SMALL)
