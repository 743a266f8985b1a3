"""pytest's entry point. Every pytest run loads it, so without its option it imports and hooks nothing more."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest


def pytest_addoption(parser: "pytest.Parser") -> None:
    group = parser.getgroup("planlog")
    group.addoption(
        "--planlog-docs",
        action="store_true",
        help="Make a test of each planlog block and table in the docs, and of each example plan in a policy.",
    )
    group.addoption("--planlog-tools", metavar="MODULE:NAME", help="The host's tools, for claims that speak of them.")


def pytest_configure(config: "pytest.Config") -> None:
    if config.getoption("planlog_docs"):
        config.pluginmanager.import_plugin("planlog._frontends.conform.collection")
