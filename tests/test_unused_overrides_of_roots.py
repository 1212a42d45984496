"""Every family of classes that people extend is checked for overrides that nothing calls."""

import subprocess
import sys
from pkgutil import resolve_name

import pytest

from strands.models import Model

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore::DeprecationWarning")


def subclass(base, method):
    return type(base)("Mine", (base,), {method: lambda self: None, "__module__": __name__})


@pytest.mark.parametrize(
    ("path", "method"),
    [
        ("strands:Agent", "_convert_prompt_to_messages"),
        ("strands:AgentSkills", "_generate_skills_xml"),
        ("strands:ModelRetryStrategy", "_handle_after_model_call"),
        ("strands.agent.conversation_manager:SlidingWindowConversationManager", "_truncate_tool_results"),
        ("strands.hooks:HookRegistry", "_validate_event_type_list"),
        ("strands.models.ollama:OllamaModel", "_format_request_messages"),
        ("strands.multiagent:GraphBuilder", "_validate_graph"),
        ("strands.multiagent:Swarm", "_build_node_input"),
        ("strands.session:FileSessionManager", "_fix_broken_tool_use"),
        ("strands.storage:S3Storage", "_list_sync"),
        ("strands.tools.executors:ConcurrentToolExecutor", "_task"),
        ("strands.tools.mcp:MCPClient", "_async_background_thread"),
        ("strands.tools.registry:ToolRegistry", "_scan_module_for_tools"),
        ("strands.tools.structured_output.structured_output_tool:StructuredOutputTool", "_get_tool_spec"),
    ],
)
def test_an_override_that_nothing_calls_gives_a_warning(path, method):
    with pytest.warns(UserWarning, match=f"Mine defines {method}") as caught:
        subclass(resolve_name(path), method)
    assert caught.pop(UserWarning).filename == __file__


@pytest.mark.parametrize(
    ("path", "method"),
    [("strands.session:FileSessionManager", "_write_file"), ("strands.tools.mcp:MCPClient", "_handle_tool_result")],
)
def test_an_override_that_is_called_gives_none(path, method):
    subclass(resolve_name(path), method)


def test_a_custom_model_may_name_its_helpers_as_the_providers_do():
    subclass(Model, "_format_request")


def test_a_subclass_with_no_private_method_does_not_load_the_table():
    program = "import sys; from strands.models import Model\nclass Mine(Model): ...\nprint(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert "strands._base.overrides" in modules
    assert "strands._base._upstream_methods" not in modules
