"""The adapter for `sync_remote/1`, and the careful way in which planlog starts git."""

from typing import TYPE_CHECKING

from planlog._adapters.git.folders import git_folders

if TYPE_CHECKING:
    from planlog._adapters.git.adapter import SyncAdapter
else:

    def __getattr__(name):
        # Every plan asks for `git_folders`, and few need the rest.
        if name != "SyncAdapter":
            raise AttributeError(name)
        from planlog._adapters.git.adapter import SyncAdapter

        return SyncAdapter


__all__ = ["SyncAdapter", "git_folders"]
