# harness/models/providers/acme.py
"""Acme, which speaks Chat Completions and wants its key in a header of its own."""

from harness.models.providers import Endpoint, Provider
from harness.models.wires.chat_completions import ChatCompletions


class Acme(Provider):
    about = "Acme's cloud"
    own_address = "https://api.acme.example/v1"  # the key is then read from ACME_API_KEY
    wire = ChatCompletions()

    def headers(self, endpoint: Endpoint) -> dict[str, str]:
        return {"X-Acme-Key": endpoint.key} if endpoint.key else {}
