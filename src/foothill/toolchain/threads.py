"""The marks of SIMT code. They are attributes, so g++ just ignores those that have no tokens here."""

from foothill.toolchain.definitions import arguments_of
from foothill.toolchain.tokens import Source

THREAD_FUNCTION = "4simt10run_thread"  # as mangled, of foothill/simt/threads.h
_BOUNDS_MARK, _FUNCTION_MARK = "foothill_launch_bounds", "foothill_simt_vf"
_DEFAULT_BOUND = "1024"
_WARP_FUNCTIONS = """
    asc_all asc_any asc_ballot asc_activemask asc_shfl asc_shfl_up asc_shfl_down asc_shfl_xor asc_reduce_add
    WarpAllSync WarpAnySync WarpBallotSync WarpActiveMask WarpShflSync WarpShflUpSync WarpShflDownSync WarpShflXorSync
    WarpReduceAddSync WarpReduceMaxSync WarpReduceMinSync
""".split()
_ALSO_SIMD_FUNCTIONS = ("asc_reduce_max", "asc_reduce_min")


def bound(source: Source, head: range) -> str:
    """The most threads that the function with this head takes, as an expression."""
    marks = source.find_in(head, _BOUNDS_MARK)
    return f"::foothill::simt::kBound<({source.spell(arguments_of(source, marks[0]))})>" if marks else _DEFAULT_BOUND


def check_bounds(source: Source) -> None:
    """Makes each `__simt_vf__` function begin by counting its threads."""
    for mark in source.find(_FUNCTION_MARK):
        start, body = source.statement_start(mark), mark
        while source[body] not in ("", ";", "{"):
            body = (source.partner(body) if source[body] == "(" else body) + 1
        if source[body] == "{":
            source.replace(body, f"{{ ::foothill::simt::check_bounds({bound(source, range(start, body))});")


def end_laps(source: Source, simt: bool) -> None:
    """Makes a warp's lanes meet at the end of each braced loop that calls a warp function."""
    if not (simt or source.find(_FUNCTION_MARK)):
        return
    calls = source.find(*_WARP_FUNCTIONS, *_ALSO_SIMD_FUNCTIONS * simt)
    for loop in source.find("for", "while", "do") if calls else ():
        body = source.partner(loop + 1) + 1 if source[loop + 1] == "(" else loop + 1
        end = source.partner(body) if source[body] == "{" else body
        if any(body < call < end for call in calls):
            _, last_line = source.place(end)
            source.replace(body, f"{{ ::foothill::simt::Lap foothill_lap{{{last_line}}};")


def erase_marks(source: Source) -> None:
    for mark in source.find(_BOUNDS_MARK, _FUNCTION_MARK):
        source.erase(range(mark, max(mark, arguments_of(source, mark).stop) + 1))
