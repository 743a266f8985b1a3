"""How paths nest, by their spelling alone."""


def within(path: str, *folders: str) -> bool:
    """Whether a normalized path is one of the folders or lies under one."""
    return any(path == folder or path.startswith(folder.rstrip("/") + "/") for folder in folders)
