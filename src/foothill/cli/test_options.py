"""The options of `foothill test`."""

import argparse


def add_to(parser: argparse.ArgumentParser) -> None:
    parser.description = "Runs many programs on several chips, each on a card of its own."
