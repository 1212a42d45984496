import unicodedata

import pytest

from strands import Agent, AgentSkills, Skill
from strands.session import FileSessionManager
from strands.testing import ScriptedModel, tool_call

TEXT = "---\nname: menu\ndescription: Café & <bar> menus\nallowed-tools: read Bash(git add:*)\n---\n\nOne\n---\nTwo é\n"


def save(parent, data=TEXT, folder="menu", file="SKILL.md"):
    (parent / folder).mkdir(parents=True, exist_ok=True)
    (parent / folder / file).write_bytes(data.encode() if isinstance(data, str) else data)
    return parent / folder


def agent_with(plugin, *turns, **options):
    return Agent(model=ScriptedModel([*turns, "a", "b", "c"]), plugins=[plugin], callback_handler=None, **options)


def loaded(sources, **options):
    plugin = AgentSkills(sources, **options)
    return plugin.get_available_skills(agent_with(plugin))


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        "\n \n" + TEXT.rstrip(),
        TEXT.replace("---\n", "--- \t\n", 2),
        TEXT.replace("name: menu", "name:\tmenu"),
        TEXT.replace("name: menu", "name:\xa0menu"),
    ],
)
def test_a_file_loads_the_same_however_it_was_saved(tmp_path, data):
    folder = save(tmp_path / "Mes compétences", data)
    expected = Skill("menu", "Café & <bar> menus", "One\n---\nTwo é", folder, ["read", "Bash(git add:*)"])
    assert [Skill.from_file(folder)] == Skill.from_directory(folder.parent) == [expected]
    assert loaded(folder) == loaded(str(folder.parent)) == loaded(folder / "SKILL.md") == [expected]


@pytest.mark.parametrize(
    "description",
    [
        'Use when: asked "why"',
        "`git` help",
        "Steps:",
        '"Pay" people',
        "[Beta] Pays people",
        "'Tis for paying",
        "- pays people",
        "Fixes issue #12 in the #general channel",
        "Pays people.\n  With audit: check first",
        "\n  Pays people. With audit: check first,\n  then pay.",
        "\n  Use when: asked",
        "Pays: people.\n\n  Check first.",
        "Pays people,\nand checks first.",
    ],
)
def test_prose_that_yaml_forbids_is_read_as_written(description):
    skill = Skill.from_content(f"---\nname: a\ndescription: {description}\nmetadata:\n  n: 1\n---")
    assert (skill.description, skill.metadata) == (" ".join(description.split()), {"n": 1})


@pytest.mark.parametrize(
    ("header", "description"),
    [
        ("description: |\n  Pays: #1\n  people", "Pays: #1\npeople\n"),
        ('description: "Pays: #1" # A comment.', "Pays: #1"),
        ("description: Pays\n#description: Old", "Pays"),
        ("license: &same Pays\ndescription: *same", "Pays"),
    ],
)
def test_valid_yaml_keeps_its_meaning(header, description, caplog):
    assert Skill.from_content(f"---\nname: a\n{header}\n---").description == description
    assert not caplog.records


@pytest.mark.parametrize(
    ("header", "said"),
    [
        ("disable-model-invocation: true", "'disable-model-invocation' is not known"),
        ("argument-hint: [order] [amount]", "'argument-hint' is not known"),
        ("Use when: asked", "'Use when' is not known"),
        ("metadata: by Ann", "'metadata' must be"),
        ("allowed-tools:\n  read: true", "'allowed-tools' must be"),
        ("description: Pays", "2 'description' fields"),
        ("compatibility: C # and F", "'# and F' in a skill's compatibility is a YAML comment"),
    ],
)
def test_what_is_not_kept_is_said(header, said, caplog):
    assert Skill.from_content(f"---\nname: a\ndescription: Pays\n{header}\n---", strict=True).description == "Pays"
    assert said in caplog.text


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (TEXT.encode("cp1252"), "line 3: byte 0xe9 .* UTF-8"),
        ("# Title\n" + TEXT, "must start with ---"),
        ("---\nname: menu\n", "missing closing ---"),
        ("\n---\nname: menu\nmetadata:\n\tkey: 1\n---", "not valid YAML at line 5"),
        ("---\nname:menu\n---", "space after each colon"),
        ("---\nName: menu\n---", r"'name' field; this one has \['Name'\]"),
        ("---\nname: menu\ndescription: [draft]\n---", "put quotes"),
    ],
)
def test_a_broken_file_is_named_with_the_cause(tmp_path, caplog, data, cause):
    folder = save(tmp_path, data)
    with pytest.raises(ValueError, match=f"SKILL.md.*{cause}") as caught:
        Skill.from_file(folder)
    save(tmp_path, TEXT.replace("name: menu", "name: other"), "other")
    assert [skill.name for skill in loaded(tmp_path)] == ["other"]
    assert str(caught.value) in caplog.text


def test_file_names(tmp_path, caplog):
    assert Skill.from_file(save(tmp_path / "a", file="Skill.MD")).name == "menu"
    assert loaded(save(tmp_path / "b", file="SKILL.md.txt")) == []
    assert "rename" in caplog.text


def test_accents_match_in_either_unicode_form(tmp_path, caplog):
    decomposed = unicodedata.normalize("NFD", "café")
    assert Skill.from_file(save(tmp_path, TEXT.replace("menu", decomposed), "café")).name == "café"
    assert "does not match" not in caplog.text


@pytest.mark.parametrize("name", ["Menu", "a--b", "a b", "a-", "a" * 65, "not-the-folder"])
def test_an_irregular_name_warns_or_under_strict_fails(tmp_path, caplog, name):
    folder = save(tmp_path, TEXT.replace("name: menu", f"name: {name}"))
    assert Skill.from_file(folder).name == name and name in caplog.text
    with pytest.raises(ValueError, match=name):
        Skill.from_file(folder, strict=True)


def test_the_model_sees_the_list_and_opens_a_skill(tmp_path):
    folder = save(tmp_path)
    for name in "abc":
        save(folder, "", "scripts/lib", f"{name}.py")
    plugin = AgentSkills(tmp_path, max_resource_files=2)
    agent = agent_with(plugin, [tool_call("skills", skill_name=name) for name in ("menu", "wine")])
    agent("go")
    opened, unknown = (block["toolResult"]["content"][0]["text"] for block in agent.messages[2]["content"])
    assert "Café &amp; &lt;bar&gt; menus" in agent.system_prompt and "Two é" not in agent.system_prompt
    assert opened.startswith("One\n---\nTwo é")
    assert opened.endswith("scripts/lib/a.py\n  scripts/lib/b.py\n  ... (truncated at 2 files)")
    assert unknown == "Skill 'wine' not found. Available skills: menu"
    assert plugin.get_activated_skills(agent) == ["menu"]


def test_the_list_is_replaced_and_cache_points_stay():
    plugin, prompt = AgentSkills(Skill("old", "x")), [{"text": "Be brief."}, {"cachePoint": {"type": "default"}}]
    agent = agent_with(plugin, system_prompt=prompt)
    agent("one")
    plugin.set_available_skills([Skill("new", "y")])
    agent("two")
    *kept, listing = agent.system_prompt_content
    assert kept == prompt and "<name>new</name>" in listing["text"] and "old" not in listing["text"]
    agent.system_prompt += "\nBe kind."
    agent("three")
    assert agent.system_prompt == f"Be brief.\nBe kind.\n{listing['text']}"


def test_opened_skills_outlive_a_restart(tmp_path):
    plugin = AgentSkills(Skill("menu", "x", "Do it."))
    turn = tool_call("skills", skill_name="menu")
    agent_with(plugin, turn, session_manager=FileSessionManager("s", str(tmp_path)))("go")
    again = agent_with(plugin, turn, session_manager=FileSessionManager("s", str(tmp_path)))
    assert plugin.get_activated_skills(again) == ["menu"]
    assert plugin.get_activated_skills(agent_with(plugin)) == []
