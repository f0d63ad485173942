"""What can be known of an agent without calling it."""

import ast
import os
from collections.abc import Callable, Sequence
from importlib.util import decode_source
from symtable import symtable

from harness.agents.agent import Inputs
from harness.agents.cluster.readiness import check_cluster
from harness.agents.command import find_program
from harness.agents.dialogue import trial_inputs
from harness.agents.function import locate_function
from harness.agents.http_request import HttpRequests, credentials, variables
from harness.core.case import Case
from harness.core.errors import Faults, suggestion
from harness.core.text import shown
from harness.plan.plan import Plan
from harness.plan.row_templates import VARIABLE, RowTemplate
from harness.plan.settings import HttpSettings
from harness.plan.tools import case_tools


def check_agent(plan: Plan, faults: Faults, *, for_run: bool) -> None:
    agent = plan.settings.agent
    for tool in plan.tools:
        if tool.python:
            _check_function(plan, tool.python, plan.front.where("agent", "tools"), faults)
    if plan.settings.cluster:  # the files and the environment that count are the workers'
        check_cluster(plan, faults, for_run=for_run)
        return
    if agent.http:
        _check_http(plan, agent.http, faults, for_run=for_run)
    if agent.command:
        _check_command(plan, agent.command, faults)
    if agent.python:
        _check_function(plan, agent.python, plan.front.where("agent", "python"), faults)


def input_checker(plan: Plan) -> Callable[[Case], str | None]:
    """Tells why the agent cannot be asked about a case."""
    unfillable, tools_key = _template_checker(plan), plan.settings.agent.tools

    def problem(case: Case) -> str | None:
        try:
            if isinstance(tools_key, str):
                case_tools(tools_key, case.input)
            return next(filter(None, map(unfillable, trial_inputs(plan, case))), None)
        except ValueError as error:
            return str(error)

    return problem


def _template_checker(plan: Plan) -> Callable[[Inputs], str | None]:
    agent = plan.settings.agent
    fill: Callable[[Inputs], object]
    try:
        if agent.http and (agent.http.headers or agent.http.body is not None):
            key, fill = "agent.http", HttpRequests(agent.http)
        elif agent.user:
            key, fill = "agent.user", RowTemplate(agent.user).fill
        else:
            return lambda _: None
    except ValueError:  # a broken template is the plan's fault, and is reported there
        return lambda _: None

    def problem(inputs: Inputs) -> str | None:
        try:
            fill(inputs)
        except ValueError as error:
            return f"{key} cannot be filled in: {error}"
        return None

    return problem


def _check_http(plan: Plan, http: HttpSettings, faults: Faults, *, for_run: bool) -> None:
    report = faults.error if for_run else faults.warn
    for key in ("url", "headers", "body"):
        where = plan.front.where("agent", "http", key)
        for name in variables(getattr(http, key)):
            value = os.environ.get(name, "").strip()
            if not value:
                report(where, f"the environment variable {name} is not set. Set it before a run.")
            elif key == "headers" and not (value.isascii() and value.isprintable()):
                report(where, f"{name} holds a character that a header cannot carry. Copy its value again.")
    for name, value in credentials(http):
        if not VARIABLE.search(value):
            faults.warn(
                plan.front.where("agent", "http"),
                f"{name} looks like a secret. Keep it in the environment, and write ${{NAME}} here.",
            )
    if (ca_file := plan.settings.agent.ca_file) and not plan.path(ca_file).is_file():
        faults.error(plan.front.where("agent", "ca_file"), f"there is no file {ca_file}. Check the path.")


def _check_command(plan: Plan, command: Sequence[str], faults: Faults) -> None:
    where, program = plan.front.where("agent", "command"), command[0]
    if not find_program(plan, program):
        if plan.path(program).is_file():
            advice = (
                f"Make it executable and write ./{program.removeprefix('./')}, or name its interpreter first."
            )
        elif " " in program:
            advice = 'No shell is used: give each argument apart, as in ["python", "agent.py"].'
        else:
            advice = "Install it, or give its path from the plan's folder."
        faults.error(where, f'there is no program "{program}" to run. {advice}')
    for script in command[1:2]:
        if script.endswith((".py", ".js", ".mjs", ".sh", ".rb")) and not plan.path(script).exists():
            faults.error(
                where, f"there is no file {shown(plan.path(script))}. Paths start at the plan's folder."
            )


def _check_function(plan: Plan, reference: str, where: str, faults: Faults) -> None:
    """Reads the file without importing it, which would run it."""
    try:
        file, name = locate_function(plan, reference)
        source = decode_source(file.read_bytes())
        symbols = symtable(source, str(file), "exec").get_symbols()
    except OSError as error:
        faults.error(where, f"{shown(file)} cannot be read: {error.strerror}. Check the path.")
    except SyntaxError as error:
        faults.error(f"{shown(file)}:{error.lineno or 1}", f"this is not Python: {error.msg}.")
    except ValueError as error:
        faults.error(where, str(error))
    else:
        names = [symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()]
        imports_all = any(isinstance(n, ast.alias) and n.name == "*" for n in ast.walk(ast.parse(source)))
        if name not in names and not imports_all:
            faults.error(where, f'{shown(file)} has no function "{name}".{suggestion(name, names)}')
