"""Any server that speaks Chat Completions, at the plan's `base_url`."""

import os
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from harness.models.providers import LOOPBACK, Provider
from harness.models.settings import Connection


class Compatible(Provider):
    about = "Chat Completions"
    may_cut_input_silently = True  # Ollama does

    def price_list_entry(self, connection: Connection) -> dict[str, Any] | None:
        """Many servers offer one model, each at its own price. One on this computer is on no list."""
        address = os.path.expandvars(connection.base_url or "")
        with suppress(ValueError):
            if urlsplit(address).hostname in LOOPBACK:
                return None
        return {"provider_api_url": address}
