"""strands-compose builds agents from YAML, and loads plugins by their import path."""

import strands_compose

from strands.testing import ScriptedModel, tool_call

CONFIGURATION = """
agents:
  writer:
    model:
      provider: tests_ecosystem.test_compose:Playing
      model_id: writer
    plugins:
      - type: strands.vended_plugins.goal:GoalLoop
        params:
          goal: Answer in one word.
          max_attempts: 3
entry: writer
"""


class Playing(ScriptedModel):
    """Plays the writer, and also its judge."""

    def __init__(self, model_id):
        super().__init__([self.open, "Blue."], model_id=model_id)

    def open(self, messages):
        text = messages[0]["content"][0]["text"]
        if not text.startswith("Goal:"):
            return "The sky is mostly blue."
        return tool_call("JudgeOutcome", passed=text.endswith("Blue."), feedback="That is five words.")


def test_a_configuration_with_a_goal_loop(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text(CONFIGURATION)
    writer = strands_compose.load(path).entry
    assert str(writer("Which colour is the sky?")) == "Blue.\n"
    assert "That is five words." in writer.messages[2]["content"][0]["text"]
