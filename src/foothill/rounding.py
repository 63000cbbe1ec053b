"""Whole numbers of blocks, pages and tiles."""


def pieces(count: int, size: int) -> int:
    return -(-count // size)


def round_up(count: int, size: int) -> int:
    return pieces(count, size) * size
