"""Makes findings decide tests: those of the `card` fixture, and those of the card of `foothill run`."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

from foothill.card.link import Link
from foothill.card.settings import SOCKET_VARIABLE
from foothill.card.wire import Disconnected
from foothill.findings.rules import RULES
from foothill.python_api import findings
from foothill.python_api.errors import Finding, FindingError

if TYPE_CHECKING:
    from foothill.python_api.card import Card


def _expected(item: pytest.Item) -> set[str]:
    return {rule for mark in item.iter_markers("expect_finding") for rule in mark.args}


class Referee:
    """A pytest plugin, which is registered only where there is something to judge."""

    def __init__(self) -> None:
        self.cards: list[Card] = []
        self._socket = os.environ.get(SOCKET_VARIABLE)
        self._link: Link | None = None
        self._seen: set[str] = set()  # the rules that the current test has met

    def prepare(self, item: pytest.Item) -> None:
        """For a test that expects findings."""
        for rule in _expected(item) & RULES.keys():
            item.add_marker(pytest.mark.filterwarnings(rf"ignore:warning\[{rule}\]"))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        self._connect()
        self._seen.clear()
        for card in self.cards:
            card.findings.clear()
        with self._judging(item):
            yield

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        expected = _expected(item)
        with self._judging(item):
            try:
                yield
            except FindingError as error:
                self._seen |= {each.rule for each in error.findings}
                if not {each.rule for each in error.findings} <= expected:
                    raise
        if item.get_closest_marker("expect_finding") and not (expected and expected <= RULES.keys()):
            pytest.fail(f"expect_finding takes one or more of: {', '.join(RULES)}", pytrace=False)
        if missing := sorted(expected - self._seen):
            pytest.fail(f"Foothill did not find {' or '.join(missing)}", pytrace=False)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None]:
        with self._judging(item, start_over=True):
            yield

    def pytest_unconfigure(self) -> None:
        if self._link:
            self._link.close()

    def _connect(self) -> None:
        """Not before the first test, so that the controller of xdist collects nothing from its workers."""
        if socket := self._socket:
            self._socket = None
            with contextlib.suppress(Disconnected):  # the variable may have outlived its card
                self._link = Link(socket)
                findings.collect(self._link)

    @contextlib.contextmanager
    def _judging(self, item: pytest.Item, *, start_over: bool = False) -> Iterator[None]:
        """Queued work ends first, so that no later test gets its findings."""
        try:
            yield
        except (Exception, pytest.fail.Exception) as failure:
            if errors := self._errors(item, start_over):
                failure.add_note(errors)
            raise
        except pytest.skip.Exception:
            self._fail_on_errors(item, start_over)
            raise
        self._fail_on_errors(item, start_over)

    def _fail_on_errors(self, item: pytest.Item, start_over: bool) -> None:
        if errors := self._errors(item, start_over):
            raise pytest.fail.Exception(errors, pytrace=False) from None

    def _errors(self, item: pytest.Item, start_over: bool) -> str:
        expected, found = _expected(item), list[Finding]()
        for card in self.cards:
            self._seen |= {each.rule for each in card.findings}
            found += card._session.settle(start_over=start_over)
        if self._link:
            with contextlib.suppress(Disconnected):  # `foothill run` reports that
                findings.settle(self._link, start_over=start_over)
                found += findings.take(
                    self._link, RULES if item.get_closest_marker("xfail") else expected & RULES.keys()
                )
        self._seen |= {each.rule for each in found}
        unexpected = [each for each in found if each.rule not in expected]
        for finding in unexpected:
            if finding.level == "warning":
                findings.warn(finding)
        return "\n\n".join(str(each) for each in unexpected if each.level == "error")
