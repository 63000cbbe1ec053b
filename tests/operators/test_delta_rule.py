import torch
from oracle import Out, Ref, covers, wide


@covers("RecurrentGatedDeltaRule")
def test_recurrent_gated_delta_rule(x):
    q, k, v, beta = x(5, 1, 4, low=-1, high=1), x(5, 1, 4, low=-1, high=1), x(5, 2, 3), x(5, 2, low=0, high=1)
    g, gk = (x(*shape, low=-1, high=0, dtype=torch.float32) for shape in ((5, 2), (5, 2, 4)))
    lengths, slots = torch.tensor([2, 3], dtype=torch.int32), torch.tensor([5, 0, 3, 1, 2], dtype=torch.int32)
    for gated, accepted, before in (True, [2, 2], x(6, 2, 3, 4)), (False, None, x(6, 2, 3, 4, dtype=torch.float32)):
        after, out = wide(before).clone(), torch.zeros(5, 2, 3)
        for head in 0, 1:
            for tokens in [0, 1], [2, 3, 4]:
                state = wide(before)[slots[tokens[1 if accepted else 0]], head]
                for t in tokens:
                    key, rate = wide(k)[t, 0], wide(beta)[t, head]
                    decay = torch.diag((g[t, head] + gk[t, head]).exp()) if gated else torch.eye(4)
                    state = state @ decay @ (torch.eye(4) - rate * key.outer(key)) + rate * wide(v)[t, head].outer(key)
                    after[slots[t], head], out[t, head] = state, state @ wide(q)[t, 0] * 0.5
        gates = (g, gk, torch.tensor(accepted, dtype=torch.int32)) if gated else (None,) * 3
        yield q, k, v, beta, Ref(before, after), lengths, slots, *gates, 0.5, Out(out, x.dtype)
