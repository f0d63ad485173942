import yaml

from tests.support.model_server import ModelServer, error
from tests.support.workspace import KEY, model


def test_one_edit_moves_a_named_model_and_a_plans_own_keys_win(space):
    space.cases([{"q": 1}])
    plan = space.plan(
        name="plans/p.md", dataset="../cases.xlsx", agent={"model": "default", "params": {"seed": 2}}
    )
    with ModelServer(lambda seen: "{}") as server:
        for name in ("first", "second"):
            models = {"default": model(server, name, params={"seed": 1}), "other": model(server, "third")}
            space.write("models.yaml", yaml.safe_dump(models))
            assert space.run(plan=plan).json["provenance"]["agent"]["name"] == f"compatible/{name}"
        space.run("--set", "agent.model=other", plan=plan)
    assert [(seen.model, seen.body["seed"]) for seen in server.requests] == [
        ("first", 2),
        ("second", 2),
        ("third", 2),
    ]


def test_a_named_models_faults_are_placed_in_its_file(space):
    space.cases([{"q": 1}])
    space.write("models.yaml", "default:\n  model: openai/x\n  timeout: soon\n")
    assert "models.yaml:3" in space.harness("check", space.plan(agent={"model": "default"})).err
    assert 'Did you mean "default"' in space.harness("check", space.plan(agent={"model": "defualt"})).err


def test_resume_takes_up_a_named_models_key_but_not_another_model(space, monkeypatch):
    def respond(seen):
        return error(401, "bad key") if len(server.requests) > 1 and KEY in str(seen.headers) else "{}"

    space.cases([{"q": 1}, {"q": 2}])
    monkeypatch.setenv("NEW_KEY", "sk-new-dummy")
    with ModelServer(respond) as server:
        space.write("models.yaml", yaml.safe_dump({"default": model(server, "first")}))
        assert space.run("--out", "out", plan=space.plan(agent={"model": "default"}, concurrency=1)).code == 3
        space.write(
            "models.yaml", yaml.safe_dump({"default": model(server, "second", api_key_env="NEW_KEY")})
        )
        assert space.harness("resume", "out").code == 0
    assert {seen.model for seen in server.requests} == {"first"}


def test_a_changed_prompt_needs_a_new_version_and_a_dataset_names_its_own(space):
    def warnings(version, text):
        space.write("agent.md", f"---\nversion: {version}\n---\n{text}")
        return " ".join(w["message"] for w in space.harness("check", "plan.md", "--json").json["warnings"])

    space.cases([{"q": 1}])
    with ModelServer(lambda seen: "{}") as server:
        space.plan(
            dataset={"path": "cases.xlsx", "for_prompt": "v1"}, agent=model(server, "m", prompt="agent.md")
        )
        assert warnings(1, "Be brief.") == ""
        space.run()
        assert warnings(1, "Be brief.") == ""
        assert "still version 1" in warnings(1, "Be kind.")
        assert "still version 1" in space.run().err
        assert warnings(2, "Be kind.").startswith("the dataset was made for version v1")
