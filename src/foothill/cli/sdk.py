"""`foothill sdk`."""

import argparse

from foothill.sdk import tree


def main(arguments: argparse.Namespace) -> int:
    print(tree.ensure().root)
    return 0
