"""A `local/` model as a plan names it."""

from harness.core.errors import BadInput
from harness.plan.files import shown
from harness.plan.plan import Plan, Role


def model_id(plan: Plan, role: Role) -> str:
    """A whole path or a whole hub name, so that two spellings of one model are equal."""
    from harness.models.local.source import DEFAULT_OWNER, HUB_NAME

    name, where = plan.connection(role).model_name, plan.front.where(role, "model")
    try:
        path = plan.path(name)
        if path.exists():
            return str(path.resolve())
    except (OSError, RuntimeError) as error:
        raise BadInput.at(where, f"the model's path cannot be read ({error}). Check it.") from None
    if path.suffix.lower() == ".gguf" or not HUB_NAME.fullmatch(name):
        raise BadInput.at(
            where,
            f"there is no file or folder {shown(path)}. "
            "Give a .gguf file, a folder of safetensors, or a hub name such as SmolLM2-1.7B-Instruct.",
        )
    return name if "/" in name else f"{DEFAULT_OWNER}/{name}"
