"""What a long-lived server of planlog's own may do to answer sooner."""

from planlog._ledger.spares import SPARES

keeping_connections = SPARES.kept
