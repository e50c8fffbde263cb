"""Beliefs, sensors, recipes, reconciliation and the meta level."""

import pytest

import intently
from intently import InputError
from intently.agent import World, achieve, forget, parallel, resolve, run, select


def done(world, **options):
    ran = run(world, steps=60, **options)
    return [record["what"] for record in ran.records if record["op"] == "do"]


def workshop(*facts):
    world = World(*facts)
    for name in ("a", "b", "c", "d"):
        world.action(f"make_{name}", then=name)
    world.action("nothing")
    world.action("finish", then="top")
    agent = world.agent("me")
    agent.desire("top")
    return world, agent


@pytest.mark.parametrize(
    ("resolution", "expected"),
    [
        ("reconsider", ["make_b", "make_a", "finish"]),
        ("backtrack", ["make_c", "finish"]),
        ("override", ["make_a", "finish"]),
        ("cancel", ["finish"]),
        ("drop", []),
        ("postpone", ["supply", "make_a", "finish"]),
        ("repeat", ["supply", "make_a", "finish"]),
        (["collaborate", "cancel"], ["finish"]),
    ],
)
def test_each_resolution_of_an_inapplicable_recipe(resolution, expected):
    world, agent = workshop()
    if "supply" in expected:
        world.event("supply", then="tool", once=True)
    agent.recipe("top", [achieve("a"), "finish"])
    agent.recipe("top", ["make_c", "finish"])
    agent.recipe("a", ["make_a"], needs="tool", on={"applicability": resolution})
    agent.recipe("a", ["make_b", "make_a"])
    assert done(world) == expected


def test_a_dropped_intention_is_gone_and_makes_room():
    world = World()
    world.action("make_b", then="b")
    agent = world.agent("me", capacity=1)
    agent.desire("a", priority=1)
    agent.desire("b")
    agent.recipe("a", ["make_b"], needs="tool", on={"applicability": "drop"})
    agent.plan("b", ["make_b"])
    assert intently.check(run(world).trace(), "G !Int(me, F a) & F b").verdict == "holds"


@pytest.mark.parametrize(
    ("directives", "expected"),
    [
        ({}, ["make_a", "fail", "make_c", "finish"]),
        ({"on": {"context": "postpone"}}, ["make_a", "fail", "mend", "make_b", "finish"]),
        ({"on": {"context": "override"}}, ["make_a", "fail", "make_b", "finish"]),
        ({"reactive": True}, ["make_a", "fail", "make_b", "finish"]),
    ],
)
def test_a_context_that_breaks(directives, expected):
    world, agent = workshop("power")
    world.event("fail", when="a", then="!power", once=True)
    if "mend" in expected:
        world.event("mend", when="!power", then="power", once=True)
    agent.recipe("top", ["make_a", "make_b", "finish"], during="power", **directives)
    agent.recipe("top", ["make_c", "finish"])
    assert done(world) == expected


@pytest.mark.parametrize(
    ("resolution", "expected"), [("repeat", ["step"] * 2), ("reconsider", ["step", "finish"])]
)
def test_a_recipe_that_ends_short_of_its_goal(resolution, expected):
    world, agent = workshop()
    world.action("step", when="a", then="top")
    world.action("step", then="a")
    agent.recipe("top", ["step"], on={"goal": resolution})
    agent.recipe("top", ["finish"])
    assert done(world) == expected


@pytest.mark.parametrize(("reactive", "first"), [(False, "make_a"), (True, "burn")])
@pytest.mark.parametrize("harm", ["clobbers a later step", "clobbers the context", "undermines"])
def test_effects_that_would_harm_the_rest_of_the_plan(harm, reactive, first):
    world, agent = workshop("wood")
    world.action("burn", then="a & !wood")
    agent.recipe("top", [achieve("a"), achieve("b"), "finish"], during="wood" if "context" in harm else None)
    agent.recipe("a", ["burn"], effects="!wood", reactive=reactive)
    agent.recipe("a", ["make_a"])
    agent.recipe("b", ["make_b"], needs="wood" if "later" in harm else None)
    if harm == "undermines":
        agent.rule_out("top", when="!wood")
    assert done(world)[0] == first


def test_effects_that_it_cannot_see_are_believed_at_the_end():
    world, agent = workshop()
    agent.see("d")
    agent.recipe("top", ["finish"], effects="top")
    assert done(world) == ["finish"]


def test_parallel_branches_interleave_in_every_way_and_no_other():
    world, agent = workshop()
    agent.plan("top", [parallel(["make_a", "make_b"], parallel("make_c", [])), "make_d", "finish"])
    orders = {"".join(name[-1] for name in done(world, seed=seed)) for seed in range(30)}
    assert orders == {"abcdh", "acbdh", "cabdh"}


def test_a_recipe_intends_its_steps_from_the_start():
    world, agent = workshop()
    agent.recipe("top", ["make_b", achieve("a"), "finish"])
    agent.plan("a", ["make_a"])
    assert intently.check(run(world).trace(), "int_that(me, a) & int_to(me, me:finish)").verdict == "holds"


@pytest.mark.parametrize(
    ("action", "steps", "when", "expected"),
    [
        (
            "select_recipe",
            [select("Plan")],
            "option(Plan) & Plan != first",
            ["select(second)", "make_c", "finish"],
        ),
        ("elaborate_recipe", ["make_d", "finish"], "option(second)", ["make_d", "finish"]),
        ("detect_conflict", [], None, ["make_b", "finish"]),
        ("detect_conflict", ["make_d", resolve("drop")], None, ["make_d"]),
        ("resolve_conflict", ["make_a"], "conflict(applicability)", ["make_a", "make_b", "finish"]),
        ("resolve_conflict", ["nothing"], None, ["nothing", "make_c", "finish"]),
        ("resolve_conflict", [resolve("override")], None, ["make_b", "finish"]),
        ("resolve_conflict", ["make_a"], "conflict(context)", ["make_c", "finish"]),
    ],
)
def test_a_meta_level_plan_replaces_a_mental_action(action, steps, when, expected):
    world, agent = workshop()
    agent.recipe("top", ["make_b", "finish"], needs="a", name="first")
    agent.recipe("top", ["make_c", "finish"], name="second")
    agent.meta(action, steps, of="top", when=when)
    assert done(world) == expected


def test_a_meta_level_plan_mends_a_context_and_the_recipe_goes_on():
    world, agent = workshop("d")
    world.event("fail", when="a", then="!d", once=True)
    agent.recipe("top", ["make_a", "make_b", "finish"], during="d")
    agent.meta("resolve_conflict", ["make_c", "make_d"])
    assert done(world) == ["make_a", "fail", "make_c", "make_d", "make_b", "finish"]


def test_a_sensor_is_read_only_at_its_period_and_time_passes_until_it_is():
    world = World()
    world.event("ring", then="ringing", once=True)
    world.agent("me").see("ringing", every=4)
    ran = run(world)
    assert [(r["t"], r["op"]) for r in ran.records] == [(1, "do"), (1, "fact"), (4, "believe"), (4, "end")]


def test_update_rules_filter_news_and_keep_the_base_tidy():
    world = World("at(cat, hall)", "rumour")
    world.event("creep", then="!at(cat, hall) & at(cat, yard)", once=True)
    agent = world.agent("me", beliefs="at(cat, attic)")
    agent.see("at(_, yard)", "rumour")
    agent.update("rumour", when="gullible")
    agent.update("at(Who, Place)", then="spotted(Who)", forget="at(Who, _)")
    check = "G !Bel(me, rumour) & X (Bel(me, spotted(cat) & at(cat, yard)) & !Settled(me, at(cat, attic)))"
    assert intently.check(run(world).trace(), check + " & X !Bel(me, !at(cat, attic))").verdict == "holds"


def test_belief_has_three_values():
    world, seen = World(), []
    world.action("finish", then="top")
    agent = world.agent("me", beliefs="p & !q")
    agent.see("top")
    agent.desire("top")
    agent.plan("top", [forget("q")], when=lambda beliefs: beliefs.truth("q") is False)

    @agent.plan("top")
    def finish(beliefs):
        seen.append([beliefs.truth(atom) for atom in "pq"])
        return ["finish"]

    run(world)
    assert seen == [[True, None]]


@pytest.mark.parametrize(("declare", "expected"), [("situation", True), ("desire", False)])
def test_a_situation_outlasts_its_condition(declare, expected):
    world = World("bell")
    world.action("walk", then="!bell")
    world.action("answer", then="answered")
    agent = world.agent("me")
    getattr(agent, declare)("answered", when="bell")
    agent.plan("answered", ["walk", "answer"])
    assert ("answer" in done(world)) == expected


def test_an_intention_screens_out_means_and_gives_way_to_a_better_one_that_comes_to_clash():
    world, agent = workshop()
    agent.desire("d", priority=-1)
    agent.exclude("a", "d")
    agent.exclude("top", "d", when="b")
    agent.plan("top", [achieve("a"), "finish"])
    agent.plan("top", ["make_b", "make_c", "finish"])
    agent.plan("d", ["make_d"])
    assert done(world) == ["make_b", "make_c", "finish", "make_d"]
    assert (
        intently.check(run(world).trace(), "NoConflict(me, top, d) & NoConflict(me, a, d)").verdict == "holds"
    )


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda a: a.recipe("p", ["x"], on={"contxt": "drop"}), "did you mean context"),
        (lambda a: a.recipe("p", ["x"], on={"context": "postpon"}), "did you mean postpone"),
        (lambda a: a.meta("select_recipes"), "did you mean select_recipe"),
        (lambda a: a.plan("p", [select("x")]), "a step of a meta-level plan"),
        (lambda a: a.meta("select_recipe", [select("x")]), "no plan is named x"),
        (lambda a: a.see("p", every=0), "at least 1"),
    ],
)
def test_slips(slip, message):
    world, agent = workshop()
    with pytest.raises(InputError, match=message):
        slip(agent)
        run(world)
