"""The C API's own findings, and its words for those that it shares with Ascend C."""

import re
from dataclasses import replace
from typing import Any

from foothill.engine.diagnoses.scene import Scene, diagnosis
from foothill.engine.pointer_calls import C_NAMES
from foothill.findings import rules
from foothill.findings.finding import Finding

# The engine names a parameter as Ascend C does. Those that are not here differ only in their case.
_FIELDS = {
    "blockCount": "n_burst",
    "blockLen": "len_burst",
    "leftPadding": "left_padding_num",
    "rightPadding": "right_padding_num",
    "repeatTime": "repeat",
    "repeatTimes": "repeat",
    "dstBlkStride": "dst_block_stride",
    "dstRepeatSize": "dst_repeat_stride",
    "srcRepeatSize": "src_repeat_stride",
    "scalarValue": "value",
    "src1Pattern": "pattern_mode",
    "blockNum": "blk_num",
    "eventID": "id",
    "mask": "the mask register",
    "the mask register's count": "the count",
}
_ADVICE = {
    r"SetFlag and WaitFlag<HardEvent::(\w+)_(\w+)>": r"asc_sync_notify and asc_sync_wait(PIPE_\1, PIPE_\2, EVENT_ID0)",
    r"SetFlag<HardEvent::(\w+)_(\w+)>\((\d)\)": r"asc_sync_notify(PIPE_\1, PIPE_\2, EVENT_ID\3)",
    r"PipeBarrier<(\w+)>\(\)": r"asc_sync_pipe(\1)",
    r", or pass .* through a TQue": "",
    r"\bDataCopyPad\b": "the form that ends in _align",
    r"\bblockLen\b": "len_burst",
    r"\bSetDeqScale\b": "asc_set_deq_scale",
    r"\bDataCacheCleanAndInvalid\b": "asc_dcci_single",
}


def is_involved(scene: Scene) -> bool:
    return bool({scene.origin.name, scene.other.name} & C_NAMES)


def with_its_fields(facts: dict[str, Any]) -> dict[str, Any]:
    field = facts.get("field")
    return facts | {"field": _FIELDS.get(field) or re.sub("(?=[A-Z])", "_", field).lower()} if field else facts


def with_its_advice(finding: Finding) -> Finding:
    help = finding.help
    for pattern, words in _ADVICE.items():
        help = re.sub(pattern, words, help)
    return replace(finding, help=help)


@diagnosis
def control_bit_not_built(scene: Scene, bit: int) -> Finding:
    title = f"Foothill does not support changing bit {bit} of the control register"
    return scene.finding(rules.UNSUPPORTED, title, help="read it first, and keep the other bits")
