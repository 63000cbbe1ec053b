"""The entry points of attention for training, which differ in the choice and the order of their parameters."""

from foothill.operators.datatype import EVERYTHING, FLOATS, DataType
from foothill.operators.families.attention_training import Backward, Forward
from foothill.operators.families.versions import declare_version

_DTYPES = {
    **dict.fromkeys("padding_mask softmax_in d_scale_q d_scale_k d_scale_v d_scale_dy d_scale_o".split(), EVERYTHING),
    "drop_mask": frozenset({DataType.UINT8}),
    "atten_mask": frozenset({DataType.BOOL, DataType.UINT8}),
    "sink": frozenset({DataType.FLOAT}),
}
_MASKS = "pse_shift drop_mask padding_mask atten_mask"
_ROPES_AND_SCALES = "query_rope key_rope d_scale_q d_scale_k d_scale_v"
_ENDS = "actual_seq_q_len actual_seq_kv_len"
_STARTS = "q_start_idx kv_start_idx"
_SIZES = "scale_value keep_prob pre_tokens next_tokens head_num input_layout"
_ATTRIBUTES = f"{_SIZES} inner_precise sparse_mode"

_IN, _ROPED = f"query key value {_MASKS}", f"query query_rope key key_rope value {_MASKS}"
for _name, _parameters in {
    "Score": f"{_IN} prefix {_ATTRIBUTES}",
    "ScoreV2": f"{_IN} prefix {_STARTS} {_ATTRIBUTES} pse_type",
    "ScoreV3": f"{_IN} sink prefix {_STARTS} {_ATTRIBUTES} pse_type",
    "ScoreV4": f"""{_IN} {_ROPES_AND_SCALES} sink prefix {_ENDS} {_STARTS} {_ATTRIBUTES} out_dtype pse_type
        softmax_layout seed offset""",
    "VarLenScore": f"{_IN} prefix {_ENDS} {_ATTRIBUTES}",
    "VarLenScoreV2": f"{_IN} prefix {_ENDS} {_STARTS} {_ATTRIBUTES} pse_type",
    "VarLenScoreV3": f"{_ROPED} prefix {_ENDS} {_STARTS} {_ATTRIBUTES} pse_type",
    "VarLenScoreV4": f"{_IN} prefix {_ENDS} {_ATTRIBUTES} softmax_layout",
    "VarLenScoreV5": f"{_ROPED} sink prefix {_ENDS} {_STARTS} {_ATTRIBUTES} pse_type softmax_layout",
}.items():
    _parameters += " softmax_max_out softmax_sum_out softmax_out_out attention_out_out"
    declare_version(f"FlashAttention{_name}", "flash_attention_score", Forward, _parameters, FLOATS, _DTYPES)

_SAVED = f"dy {_MASKS} softmax_max softmax_sum softmax_in attention_in"
_IN, _ROPED = f"query key value {_SAVED}", f"query query_rope key key_rope value {_SAVED}"
_OUT, _ROPED_OUT = "dq_out dk_out dv_out dpse_out", "dq_out dq_rope_out dk_out dk_rope_out dv_out dpse_out"
for _name, _parameters in {
    "ScoreGrad": f"{_IN} prefix {_ATTRIBUTES} {_OUT}",
    "ScoreGradV2": f"{_IN} prefix {_STARTS} {_ATTRIBUTES} pse_type {_OUT}",
    "ScoreGradV3": f"{_IN} sink prefix {_STARTS} {_ATTRIBUTES} pse_type {_OUT} dsink_out",
    "ScoreGradV4": f"""{_IN} sink {_ROPES_AND_SCALES} d_scale_dy d_scale_o prefix {_ENDS} {_STARTS} {_SIZES}
        softmax_layout inner_precise sparse_mode pse_type seed offset out_dtype
        dq_out dk_out dv_out dq_rope_out dk_rope_out dpse_out dsink_out""",
    "UnpaddingScoreGrad": f"{_IN} prefix {_ENDS} {_ATTRIBUTES} {_OUT}",
    "UnpaddingScoreGradV2": f"{_IN} prefix {_ENDS} {_STARTS} {_ATTRIBUTES} pse_type {_OUT}",
    "UnpaddingScoreGradV3": f"{_ROPED} prefix {_ENDS} {_STARTS} {_ATTRIBUTES} pse_type {_ROPED_OUT}",
    "UnpaddingScoreGradV4": f"{_IN} prefix {_ENDS} {_ATTRIBUTES} {_OUT} softmax_layout",
    "UnpaddingScoreGradV5": f"""{_ROPED} sink prefix {_ENDS} {_STARTS} {_ATTRIBUTES} pse_type softmax_layout
        {_ROPED_OUT} dsink_out""",
}.items():
    declare_version(f"FlashAttention{_name}", "flash_attention_score_grad", Backward, _parameters, FLOATS, _DTYPES)
