"""What can be known of a run on a cluster without reaching it."""

from collections.abc import Iterator
from importlib.util import find_spec
from urllib.parse import parse_qsl, urlsplit

from harness.agents.http_request import credentials, strings
from harness.core.errors import Faults
from harness.core.secrets import SECRET_NAME, Secrets
from harness.plan.plan import Plan
from harness.plan.row_templates import VARIABLE
from harness.plan.settings import AgentSettings


def check_cluster(plan: Plan, faults: Faults, *, for_run: bool) -> None:
    where, agent = plan.front.where, plan.settings.agent
    if not find_spec("distributed"):
        report = faults.error if for_run else faults.warn
        report(where("cluster"), "a cluster needs Dask. Install it: pip install 'prompt-harness[cluster]'")
    if plan.settings.batch and agent.model:
        faults.error(where("cluster"), "a batch leaves the workers nothing to do. Drop --cluster or --batch.")
    for name, value in _named_like_secrets(agent):
        secrets = Secrets()
        secrets.add(value)
        if secrets.hide(value) != value and not VARIABLE.search(value):
            advice = "use agent.api_key_env" if agent.model else "write ${NAME} here"
            faults.error(
                where("agent", *agent.kinds[:1]),
                f"{name} looks like a secret, and none is sent to a cluster. "
                f"Keep it in the workers' environment, and {advice}.",
            )


def _named_like_secrets(agent: AgentSettings) -> Iterator[tuple[str, str]]:
    if agent.http:
        yield from credentials(agent.http)
    address = urlsplit(agent.base_url or "")
    for name, value in [*parse_qsl(address.query), *strings(agent.params), ("password", address.password)]:
        if value and SECRET_NAME.search(name):
            yield name, value
