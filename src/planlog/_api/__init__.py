"""The public objects, and the wiring of the engine to its ports."""


def warm_up() -> None:
    """Start Prolog on its own thread, while the caller imports the rest."""
    from planlog._kb.bridge import warm

    warm()
