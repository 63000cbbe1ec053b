import torch
from gradients import gradients
from oracle import Out, covers, refusal, wide
from torch.nn import functional as F
from torch.nn.utils import rnn

STEPS, BATCH, WIDTH, HIDDEN = 4, 3, 5, 2
LENGTHS, SIZES = [4, 2, 1], torch.tensor([3, 2, 1, 1])


def small(x, *shape):
    return x(*shape, low=-1, high=1)


def lstm_step(gates, c):
    i, f, g, o = gates.chunk(4, 1)
    i, f, g, o = i.sigmoid(), f.sigmoid(), g.tanh(), o.sigmoid()
    c = f * c + i * g
    return i, g, f, o, o * c.tanh(), c, c.tanh()


def gru_step(from_input, from_hidden, h):
    (r, z, _), hn = (from_input + from_hidden).sigmoid().chunk(3, 1), from_hidden.chunk(3, 1)[2]
    n = (from_input.chunk(3, 1)[2] + r * hn).tanh()
    return r, z, n, hn, torch.lerp(n, h, z)


class Network:
    """PyTorch gives its results and gradients. What the steps save follows the documented formulas."""

    def __init__(self, x, kind, biased, layers, directions, batch_first, packed=False):
        self.lstm, self.directions, self.batch_first, self.packed = kind == "LSTM", directions, batch_first, packed
        self.module = getattr(torch.nn, kind)(WIDTH, HIDDEN, layers, biased, batch_first, bidirectional=directions == 2)
        self.params = [small(x, *each.shape) for each in self.module.parameters()]
        self.input = small(x, *([BATCH, STEPS] if batch_first else [STEPS, BATCH]), WIDTH)
        self.states = [small(x, layers * directions, BATCH, HIDDEN) for _ in range(1 + self.lstm)]
        self.leaves = [wide(each).clone().requires_grad_() for each in (self.input, *self.states, *self.params)]
        self.shape = biased, layers
        self.sizes, self.input = (SIZES, self.input.flatten(0, 1)) if packed else (None, self.input)

    def results(self):
        a, states, params = self.leaves[0], self.leaves[1 : 2 + self.lstm], self.leaves[2 + self.lstm :]
        named = dict(zip(dict(self.module.named_parameters()), params, strict=True))
        a = rnn.pack_padded_sequence(a, LENGTHS) if self.packed else a
        y, lasts = torch.func.functional_call(self.module, named, (a, tuple(states) if self.lstm else states[0]))
        return rnn.pad_packed_sequence(y)[0] if self.packed else y, *(lasts if self.lstm else [lasts])

    def saved(self):
        """By saved value, then by layer and direction."""
        a, traces, count = self.leaves[0].detach().transpose(0, int(self.batch_first)), [], 2 + 2 * self.shape[0]
        running = (torch.arange(BATCH) < (SIZES if self.packed else torch.full([STEPS], BATCH))[:, None])[..., None]
        for sweep in range(len(self.states[0])):
            params, states = list(map(wide, self.params[sweep * count :][:count])), [s[sweep] for s in self.states]
            states, trace = torch.stack(states).float(), [None] * STEPS
            for t in range(STEPS)[:: -1 if sweep % self.directions else 1]:
                products = F.linear(a[t], *params[::2]), F.linear(states[0], *params[1::2])
                step = torch.stack(lstm_step(sum(products), states[1]) if self.lstm else gru_step(*products, *states))
                states = step[4:6] = torch.where(running[t], step[4:6], states)
                trace[t] = step
            traces.append(torch.stack(trace, 1))
            if len(traces) % self.directions == 0:
                a = torch.cat([each[4] for each in traces[-self.directions :]], 2) * running
        return torch.stack(traces, 1)


def networks(x, kind):
    yield Network(x, kind, True, 1, 1, False)
    yield Network(x, kind, False, 2, 2, True)
    if kind == "LSTM":
        yield Network(x, kind, True, 2, 2, False, packed=True)


@covers({"LSTM": "LSTM", "GRU": "GRU"})
def test_forward(x, kind):
    for net in networks(x, kind):
        results, saved = [Out(each, x.dtype) for each in net.results()], net.saved()
        for train in True, False:
            kept = [[Out(sweep, x.dtype) for sweep in each] if train else None for each in saved]
            attributes = *net.shape, 0.0, train, net.directions == 2, net.batch_first
            states = net.states if net.lstm else net.states[0]
            yield net.input, net.params, states, net.sizes, *attributes, *results, *kept


@covers({"LstmBackward": "LSTM", "GRUBackward": "GRU"})
def test_backward(x, kind):
    for net in networks(x, kind):
        results = net.results()
        incoming, saved = [small(x, *each.shape) for each in results], map(list, net.saved().to(x.dtype))
        dx, *rest = torch.autograd.grad(results, net.leaves, list(map(wide, incoming)))
        rest = [Out(each, x.dtype) for each in (dx.reshape(net.input.shape), *rest)]
        outputs, layout = (*rest[: 2 + net.lstm], rest[2 + net.lstm :]), (net.directions == 2, net.batch_first)
        if net.lstm:
            attributes = *net.shape, 0.0, True, *layout, None
            yield net.input, net.states, net.params, *incoming, *saved, net.sizes, *attributes, *outputs
        else:
            yield net.input, net.params, *net.states, *incoming, *saved, None, *net.shape, *layout, *outputs


def test_a_missing_bias_is_refused(acl):
    a, weight = torch.zeros(1, 1, 1), torch.zeros(3, 1)
    arguments = a, [weight, weight], None, None, True, 1, 0.0, False, False, False, a, a, *[None] * 5
    assert "`params` has 2 tensors, but must have 4" in refusal(acl, "GRU", *arguments)


@covers("ThnnFusedLstmCell")
def test_lstm_cell(x):
    for biases in [x(8), x(8)], [None, None]:
        gates, c = [x(3, 8), x(3, 8)], x(3, 2)
        i, g, f, o, h, cy, _ = lstm_step(sum(wide(each) for each in gates + biases if each is not None), wide(c))
        yield *gates, c, *biases, *(Out(each, x.dtype) for each in (h, cy, torch.cat([i, f, g, o], 1)))


@covers("ThnnFusedLstmCellBackward")
def test_lstm_cell_backward(x):
    gates, c, incoming = small(x, 3, 8), small(x, 3, 2), small(x, 2, 3, 2)
    i, g, f, o, _, cy, _ = (each.to(x.dtype) for each in lstm_step(wide(gates), wide(c)))
    for dc in incoming[1].clone(), None:
        incoming[1] *= dc is not None
        to_gates, to_c = gradients(lambda *leaves: torch.stack(lstm_step(*leaves)[4:6]), incoming, gates, c)
        outputs = (Out(each, x.dtype) for each in (to_gates, to_c, to_gates.sum(0)))
        yield incoming[0], dc, c, cy, torch.cat([i, f, g, o], 1), True, *outputs
