"""Tells a gap in Foothill from a mistake in the user's code, when a compile fails on a missing name."""

import re
from pathlib import Path

from foothill.findings import rules

_QUOTED = "['\u2018](\\w+)['\u2019]"
_MISSING = re.compile(
    rf"{_QUOTED} (?:is not a member of|was not declared|has not been declared|does not name a|in namespace)"
    rf"|no member named {_QUOTED}"
    rf"|unknown type name {_QUOTED}"
    r"|undefined reference to .(\w+)"
    r"|fatal error: (\S+): No such file"
)
_VENDOR_NAME = re.compile(
    r"acl(rt|nn|mdl|tdt|prof|op|sys|[A-Z])\w+|ACL_\w+|asc_\w+|rts?[A-Z]\w+"
    r"|__\w+2\w+_sat|__hcmadd|__is(Global|Ubuf|Local)|__cvta_\w+"
)
_VENDOR_HEADER = re.compile(
    r"(acl|aclnn|aclnnop|adv_api|basic_api|c_api|simt_api|lib|tiling|kernel_tiling)/\S+|aclnn_\w+\.h"
)


def explain(diagnostics: str) -> str:
    """A closing note that names what is missing, or nothing."""
    plain = re.sub(r"\x1b\[[\d;]*[mK]", "", diagnostics)
    ascend_c = set(Path(__file__).with_name("ascend_c_names.txt").read_text().split())
    missing = dict.fromkeys(next(filter(None, match.groups())) for match in _MISSING.finditer(plain))
    known = [name for name in missing if name in ascend_c]
    likely = [name for name in missing if _VENDOR_NAME.fullmatch(name) or _VENDOR_HEADER.fullmatch(name)]
    if not known and not likely:
        return ""
    caveat = " (unless that is a misspelling)" if likely else ""
    names = ", ".join(known + likely)
    return f"error[unsupported]: Foothill lacks {names}{caveat}\n   = help: {rules.UNSUPPORTED.help}\n"
