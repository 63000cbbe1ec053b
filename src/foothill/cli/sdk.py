"""`foothill sdk`."""

import argparse

from foothill.cache import entries
from foothill.sdk import tree


def main(arguments: argparse.Namespace) -> int:
    root = tree.ensure().root
    entries.hold(root)  # whoever asks is about to build against it, which counts as a use
    print(root)
    return 0
