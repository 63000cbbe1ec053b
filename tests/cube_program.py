"""Writes and runs the programs that kernels/cube.asc interprets, and knows the documented fractal layouts."""

import numpy as np

from foothill.engine import hardware

OPERATIONS = (
    "end load load_transposed load_sparse fill load_3d load_3d_pro set_map set_padding set_repeats set_boundary mmad "
    "mmad_bias mmad_sparse set_hf32 fixpipe old_fixpipe copy_out set_matrices set_scale set_scales copy saturate "
    "add_atomically"
).split()
BITS = {"int4b_t": 4, "int8_t": 8, "uint8_t": 8, "half": 16, "bfloat16_t": 16, "float": 32, "int32_t": 32}
L1, L0A, L0B, L0C, BIAS, FIXBUF = ((name, 0) for name in ("A1", "A2", "B2", "CO1", "C2", "C2PIPE2GM"))
SHOWN_BYTES = 32768  # of L0A or L0B


def at(tensor, offset):
    return tensor[0], tensor[1] + offset


def ceil(value, each):
    return -(-value // each)


def line_of(type):
    return 256 // BITS[type]


def encode(values, type):
    """The bytes of numbers that the type holds exactly."""
    values = np.ravel(values)
    if type == "int4b_t":
        nibbles = values.astype("i1").view("u1") & 15
        return nibbles[::2] | nibbles[1::2] << 4
    if type == "bfloat16_t":
        return (values.astype("f4").view("u4") >> 16).astype("u2").view("u1")
    return values.astype({"int8_t": "i1", "uint8_t": "u1", "half": "f2", "float": "f4", "int32_t": "i4"}[type]).view(
        "u1"
    )


def elements(data, type):
    """The bits of each element."""
    if type == "int4b_t":
        return np.stack([data & 15, data >> 4], -1).ravel()
    return data.view(f"u{BITS[type] // 8}")


def packed(bits, type):
    return encode(bits, type) if type == "int4b_t" else np.ascontiguousarray(bits).ravel().view("u1")


def tiles(matrix, rows, columns):
    """Indexed by a tile's row and column, and then by those within it."""
    return matrix.reshape(len(matrix) // rows, rows, -1, columns).swapaxes(1, 2)


class Program:
    def __init__(self, acl):
        self._acl, self._words = acl, []

    def __getattr__(self, operation):
        """Appends an instruction. Its types come first, then its tensors, then its parameters."""

        def append(*arguments):
            types = [hardware.TYPES.index(each) + 1 for each in arguments if isinstance(each, str)]
            tensors = [each for each in arguments if isinstance(each, tuple)]
            places = [word for name, address in tensors for word in (list(hardware.POSITIONS).index(name), address)]
            words = np.zeros(32, "u8")
            for start, part in (0, [OPERATIONS.index(operation)]), (1, types), (3, places):
                words[start : start + len(part)] = part
            for index, parameter in enumerate(arguments[len(types) + len(tensors) :], 11):
                words[index] = int(parameter)
            self._words.append(words)

        return append

    def upload(self, data):
        return "GM", self._acl.upload(data)

    def download(self, tensor, count, dtype="u1"):
        return self._acl.download(tensor[1], count, dtype)

    def put(self, tensor, data):
        """Fills whole fractals of L1, L0A or L0B."""
        data = np.ascontiguousarray(data).ravel().view("u1")
        data = np.pad(data, (0, -len(data) % 512))
        self.load("int8_t", tensor, self.upload(data), 0, len(data) // 512, 1)

    def run(self):
        """Returns the status."""
        self._acl.do("cube", self._acl.upload(np.array([*self._words, np.zeros(32, "u8")])))
        self._words.clear()
        return self._acl.aclrtSynchronizeDevice()

    def sums(self, m, n, type="int32_t"):
        """Ends the program with a copy of the matrix in L0C, and gives that."""
        result = self.upload(np.zeros(m * n, "i4"))
        self.fixpipe(type, type, result, L0C, n, m, ceil(m, 16) * 16, n, 0, 0, 0, 1, 0, 0, 0, 0, True)
        assert self.run() == 0
        return self.download(result, m * n, "f4" if type == "float" else "i4").reshape(m, n)

    def contents(self, memory):
        """Ends the program, and gives a memory's first bytes. Only Mmad reads L0, so it multiplies them by one."""
        lines = SHOWN_BYTES // 32
        if memory == L1:
            result = self.upload(np.zeros(SHOWN_BYTES, "u1"))
            self.copy(result, L1, lines)
            assert self.run() == 0
            return self.download(result, SHOWN_BYTES)
        self.put(L0B if memory == L0A else L0A, np.eye(32, dtype="i1"))
        m, n = (lines, 32) if memory == L0A else (32, lines)
        self.mmad("int32_t", "int8_t", L0C, L0A, L0B, m, n, 32, 0, False, True)
        sums = self.sums(m, n)
        return (sums if memory == L0A else sums.T).astype("u1").ravel()
