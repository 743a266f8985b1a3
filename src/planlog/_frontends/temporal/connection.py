"""Reach a Temporal server, with the settings that its own command line reads."""

import asyncio
from typing import NamedTuple

from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.service import RPCError

from planlog._core.problems import PlanError, refusal

_USUAL_ADDRESS = "localhost:7233"
_CONNECT_SECONDS = 20
_HINT = "Check --address and --namespace. `temporal server start-dev` starts a server on this machine."


class Server(NamedTuple):
    """None is what the TEMPORAL_* variables or Temporal's settings file say. TLS and API keys come from those too."""

    address: str | None
    namespace: str | None

    async def connect(self) -> Client:
        try:
            settings = ClientConfig.load_client_connect_config()
            settings["target_host"] = self.address or settings.get("target_host") or _USUAL_ADDRESS
            settings["namespace"] = self.namespace or settings.get("namespace") or "default"
            async with asyncio.timeout(_CONNECT_SECONDS):
                return await Client.connect(**settings)
        except (RuntimeError, ValueError, OSError, RPCError) as error:
            raise unusable(error) from error


def unusable(error: BaseException) -> PlanError:
    cause = str(error).partition("\n")[0][:300] or "it did not answer"
    return refusal("setup", f"Temporal cannot be used: {cause.rstrip('.')}.", _HINT)
