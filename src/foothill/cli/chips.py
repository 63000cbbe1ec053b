"""`foothill chips`."""

import argparse

from foothill import chips

_HEADINGS = ("Name", "Family", "Arch", "Cube", "Vector", "MHz", "Memory GiB", "L2 MiB", "UB KiB")
_TEXT_COLUMNS = 2


def main(arguments: argparse.Namespace) -> int:
    rows = [_HEADINGS, *map(_row, chips.catalog())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [
            (cell.ljust if column < _TEXT_COLUMNS else cell.rjust)(widths[column]) for column, cell in enumerate(row)
        ]
        print("  ".join(cells) + "  (default)" * (row[0] == chips.DEFAULT))
    return 0


def _row(chip: chips.Chip) -> tuple[str, ...]:
    memory = f"{chip.memory_bytes / 2**30:.3g}"
    figures = (chip.arch, chip.cube_cores, chip.vector_cores, chip.megahertz or "-", memory, chip.l2_bytes >> 20)
    return chip.name, chip.family, *map(str, figures), str(chip.local_kib["UB"])
