"""Sends its card as many broken messages as its argument says. It prints how often another client was served."""

import contextlib
import os
import random
import socket
import struct
import sys

from foothill.abi import id_of
from foothill.card import wire
from foothill.card.link import Link, new_word

CARD = os.environ["FOOTHILL_CARD"]
POSTED = {"aclCreateTensor": 9, "aclCreateIntArray": 2, "aclCreateScalar": 2, "aclDestroyTensor": 1}
FUNCTIONS = [*range(7), *map(id_of, [*POSTED, "aclrtMalloc", "aclrtMemcpy", "aclrtSetDevice", "aclrtDestroyStream"])]


def noise():
    return random.choice([b"", random.randbytes(random.randrange(40)), b"a.py:" + random.randbytes(2), words(2)])


def words(count):
    return struct.pack(f"<{count}Q", *random.choices([0, 0, 1, 2, 1 << 40, (1 << 64) - 1], k=count))


def request(function, count):
    frames = random.randrange(3)
    return wire.REQUEST.pack(function, count, frames) + words(count + frames) + noise()


def post():
    name, count = random.choice([*POSTED.items()])
    call, arrays = request(id_of(name), count), [noise() for _ in range(3)]
    return words(1) + struct.pack("<4H", len(call), *map(len, arrays)) + call + b"".join(arrays)


def message():
    batch = wire.REQUEST.pack(wire.POSTED, 1, 0) + bytes(8) + post() + post()
    return random.choice([noise(), request(random.choice(FUNCTIONS), random.randrange(6)), batch]) or b"\0"


random.seed(0)
bystander, served = Link(CARD), 0
for _ in range(int(sys.argv[1])):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as stranger:
        stranger.connect(CARD)
        stranger.send(noise())
    with contextlib.closing(Link(CARD)) as link, contextlib.suppress(ConnectionError, TimeoutError):
        link.call("aclrtSetDevice", 0)
        link._channel.send(message())
        link._channel.shutdown(socket.SHUT_WR)
        link._channel.settimeout(0.05)  # some messages make the card wait, by right
        link._channel.recv(wire.MAX_MESSAGE_BYTES)
    served += bystander.call("aclrtGetDeviceCount", new_word()) == 0
print(served)
