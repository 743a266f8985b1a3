"""pytest's entry point. Every pytest run loads it, so without its option it imports and hooks nothing more."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest


def pytest_addoption(parser: "pytest.Parser") -> None:
    parser.getgroup("planlog").addoption(
        "--planlog-docs",
        action="store_true",
        help="Make a test of each planlog block in Markdown and Org files, and of each example plan in a policy.",
    )


def pytest_configure(config: "pytest.Config") -> None:
    if config.getoption("planlog_docs"):
        config.pluginmanager.import_plugin("planlog._frontends.conform.collection")
