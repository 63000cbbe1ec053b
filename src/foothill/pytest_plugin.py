"""The pytest plugin. Every pytest run beside Foothill loads it, so it imports nothing more until it is used."""

from __future__ import annotations

import contextlib
import itertools
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from foothill.python_api.card import Card
    from foothill.python_api.referee import Referee

_REFEREE = pytest.StashKey["Referee"]()


def _add_chip_option(parser: pytest.Parser, name: str) -> None:
    help = "the chip for the `card` fixture; repeat it to run each test on several. --chip is short for it."
    parser.getgroup("foothill").addoption(name, action="append", dest="foothill_chips", metavar="NAME", help=help)


def pytest_addoption(parser: pytest.Parser) -> None:
    _add_chip_option(parser, "--foothill-chip")


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Iterator[None]:
    """A project may have a `--chip` of its own, so we take the name only if its conftest files leave it unknown."""
    paths = early_config.known_args_namespace.file_or_dir  # until then, the value of the option looks like one
    paths[:] = [each for each in paths if ("--chip", each) not in itertools.pairwise(args)]
    yield
    given = [each for each in args if each.partition("=")[0] == "--chip"]
    if given and given[0] in parser.parse_known_and_unknown_args(args)[1]:
        _add_chip_option(parser, "--chip")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "expect_finding(rule, ...): Foothill must report these rules in the test")
    if names := config.option.foothill_chips:
        from foothill import chips
        from foothill.errors import UsageError

        try:
            config.option.foothill_chips = list(dict.fromkeys(chips.find(name).name for name in names))
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None
    if os.environ.get("FOOTHILL_CARD"):
        _referee(config)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "_foothill_chip" in metafunc.fixturenames and (chips := metafunc.config.option.foothill_chips):
        metafunc.parametrize("_foothill_chip", chips, indirect=True, scope="session")


def pytest_itemcollected(item: pytest.Item) -> None:
    if item.get_closest_marker("expect_finding"):
        _referee(item.config).prepare(item)


@pytest.fixture(scope="session")
def _foothill_chip(request: pytest.FixtureRequest) -> str | None:
    return getattr(request, "param", None)


@pytest.fixture(scope="session")
def card(request: pytest.FixtureRequest, _foothill_chip: str | None) -> Iterator[Card]:
    """A foothill.Card for each --chip. An error finding fails the test that queued the work."""
    from foothill.python_api.card import Card

    cards = _referee(request.config).cards
    with contextlib.chdir(request.config.invocation_params.dir):  # for the settings file, wherever tests have gone
        opened = Card(_foothill_chip)
    with opened:
        cards.append(opened)
        yield opened
        cards.remove(opened)


def _referee(config: pytest.Config) -> Referee:
    if _REFEREE not in config.stash:
        from foothill.python_api.referee import Referee

        config.stash[_REFEREE] = Referee()
        config.pluginmanager.register(config.stash[_REFEREE], "foothill-referee")
    return config.stash[_REFEREE]
