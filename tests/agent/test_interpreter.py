import pytest

from intently.agent import (
    World,
    achieve,
    at_random,
    blind,
    bold,
    cautious,
    note,
    open_minded,
    run,
    single_minded,
)


def whats(ran, op, agent=None):
    return [r["what"] for r in ran.records if r["op"] == op and agent in (None, r.get("agent"))]


def time_of(ran, op, what):
    return next((r["t"] for r in ran.records if r["op"] == op and r["what"] == what), None)


def corridor(**options):
    world = World("at(0)", *[f"door({n}, {n + 1})" for n in range(5)])
    world.action("go(To)", when="at(From) & door(From, To)", then="!at(From) & at(To)")
    return world, world.agent("robot", **options)


def test_a_run_records_the_whole_loop():
    world = World("dark")
    world.action("flip", then="!dark")
    robot = world.agent("robot")
    robot.desire("!dark")
    robot.plan("!dark", ["flip"])
    assert [tuple(record.values()) for record in run(world).records] == [
        (0, "fact", "dark"),
        (0, "robot", "believe", "dark"),
        (0, "robot", "desire", "!dark"),
        (0, "robot", "adopt", "!dark"),
        (0, "robot", "intend", "!dark"),
        (1, "robot", "do", "flip", "!dark"),
        (1, "fact", "!dark"),
        (1, "robot", "believe", "!dark"),
        (1, "robot", "drop_goal", "!dark"),
        (1, "robot", "drop_intention", "!dark"),
        (1, "end"),
    ]


def test_subgoals_are_intended_and_unfold_when_their_turn_comes():
    world, robot = corridor()
    robot.desire("at(3)")
    robot.plan("at(To)", [achieve("at(From)"), "go(To)"], when="door(From, To)")
    ran = run(world)
    assert whats(ran, "do") == ["go(1)", "go(2)", "go(3)"]
    assert [time_of(ran, "drop_intention", f"at({n})") for n in (1, 2, 3)] == [1, 2, 3]


@pytest.mark.parametrize("steps", [["go(Next)"], ["go(Next)", achieve("at(Goal)")]])
def test_a_plan_that_makes_progress_is_chosen_again(steps):
    world, robot = corridor()
    robot.desire("at(5)")
    robot.plan("at(Goal)", steps, when="at(Here) & door(Here, Next)")
    ran = run(world)
    assert whats(ran, "do") == [f"go({n})" for n in range(1, 6)]
    assert ran.finished


def test_subgoals_in_a_circle_are_a_failure_and_not_a_hang():
    world = World("at(a)", "door(a, b)", "door(b, c)", "door(c, b)", "door(x, y)", "door(y, x)")
    world.action("go(To)", then="!at(_) & at(To)")
    robot = world.agent("robot")
    robot.desire("at(x)")
    robot.desire("at(c)")
    robot.plan("at(To)", [achieve("at(From)"), "go(To)"], when="door(From, To)")
    for seed in range(5):
        ran = run(world, seed=seed)
        assert whats(ran, "do") == ["go(b)", "go(c)"]
        assert ran.notes == ["robot still intends at(x), but none of its plans for that applies"]


@pytest.mark.parametrize("first", [["push"], ["stare"], [achieve("unplanned")], [achieve("locked")]])
def test_a_plan_that_fails_or_does_nothing_gives_way_to_the_next(first):
    world = World("locked")
    world.action("push", when="!locked", then="inside")
    world.action("stare")
    world.action("climb", then="inside")
    robot = world.agent("robot")
    robot.desire("inside")
    robot.plan("inside", first)
    robot.plan("inside", ["climb"])
    ran = run(world)
    assert whats(ran, "do") == [step for step in first if isinstance(step, str)] + ["climb"]
    assert [r["what"] for r in ran.records if r.get("failed")] == ["push"] * (first == ["push"])


@pytest.mark.parametrize("goal", ["hit", "won"])
def test_an_action_that_fails_by_chance_is_tried_again(goal):
    world = World()
    world.action("throw", then="hit", chance=0.2)
    world.action("cheer", then="won")
    robot = world.agent("robot")
    robot.desire(goal)
    robot.plan("hit", ["throw"])
    robot.plan("won", [achieve("hit"), "cheer"])
    runs = [run(world, seed=seed) for seed in range(200)]
    assert all(ran.finished and goal in whats(ran, "believe") for ran in runs)
    assert 4 < sum(whats(ran, "do").count("throw") for ran in runs) / 200 < 6


def test_a_run_that_would_repeat_stops_without_an_end_and_starves_no_equal():
    world = World()
    world.action("push", when="never", then="open")
    world.action("sing", then="happy")
    robot = world.agent("robot")
    robot.desire("open")
    robot.desire("happy")
    robot.plan("open", ["push"])
    robot.plan("happy", ["sing"])
    ran = run(world)
    assert whats(ran, "do")[:3] == ["push", "sing", "push"]
    assert not ran.finished and ran.records[-1]["op"] != "end"
    assert ran.steps < 10 and "repeat for ever" in ran.notes[0]


def test_the_limit_leaves_the_trace_open_unless_the_run_is_over():
    world, robot = corridor()
    robot.desire("at(5)")
    robot.plan("at(5)", [f"go({n})" for n in range(1, 6)])
    cut = run(world, steps=4)
    assert (cut.steps, cut.finished, cut.records[-1]["op"]) == (4, False, "believe")
    assert "limit of 4 steps" in cut.notes[0]
    assert run(world, steps=5).finished


@pytest.mark.parametrize(
    ("commitment", "blow", "dropped_at"),
    [
        (blind, "wall", 6),
        (blind, "!asked", 6),
        (single_minded, "wall", 3),
        (single_minded, "!asked", 6),
        (open_minded, "wall", 3),
        (open_minded, "!asked", 3),
    ],
)
def test_the_strategy_decides_when_to_let_go(commitment, blow, dropped_at):
    world, robot = corridor(commitment=commitment)
    world.event("ask", then="asked", once=True)
    world.event("blow", when="at(1)", then=blow, once=True)
    robot.desire("at(4)", when="asked")
    robot.rule_out("at(4)", when="wall")
    robot.plan("at(Goal)", ["go(Next)"], when="at(Here) & door(Here, Next)")
    ran = run(world)
    assert time_of(ran, "drop_goal", "at(4)") == 3
    assert time_of(ran, "drop_intention", "at(4)") == dropped_at


@pytest.mark.parametrize(
    ("reconsider", "moves"),
    [(cautious, 1), (bold, 3), (lambda beliefs, come, gone: "at(2)" in come and "at(1)" in gone, 2)],
)
def test_a_bold_agent_finishes_its_plan_before_it_thinks_again(reconsider, moves):
    world, robot = corridor(reconsider=reconsider)
    world.event("cancel", when="at(1)", then="cancelled", once=True)
    robot.desire("at(5)", when="!cancelled")
    robot.plan("at(5)", ["go(1)", "go(2)", "go(3)"], when="at(0)")
    ran = run(world)
    assert len(whats(ran, "do", "robot")) == moves
    assert whats(ran, "drop_intention") == ["at(5)"]


def test_a_plan_is_given_up_when_its_context_goes():
    world, robot = corridor()
    world.action("fly", then="!at(_) & at(5)")
    world.event("flood", when="at(1)", then="wet", once=True)
    robot.desire("at(5)")
    robot.plan("at(5)", [f"go({n})" for n in range(1, 6)], during="!wet")
    robot.plan("at(5)", ["fly"])
    ran = run(world)
    assert whats(ran, "do") == ["go(1)", "flood", "fly"]
    assert time_of(ran, "drop_intention", "at(5)") == 3


@pytest.mark.parametrize(("capacity", "intended_at_once"), [(None, 3), (1, 1), (2, 2)])
def test_priority_orders_goals_and_capacity_limits_intentions(capacity, intended_at_once):
    world = World("job(a, 1)", "job(b, 3)", "job(c, 2)")
    world.action("work(Job)", then="finished(Job)")
    robot = world.agent("robot", capacity=capacity)
    robot.desire("finished(Job)", when="job(Job, Pay)", priority=lambda beliefs, pay: pay)
    robot.plan("finished(Job)", ["work(Job)"])
    ran = run(world)
    assert whats(ran, "do") == ["work(b)", "work(c)", "work(a)"]
    assert sum(r["op"] == "intend" and r["t"] == 0 for r in ran.records) == intended_at_once


def test_desires_may_conflict_but_goals_do_not():
    robot = (world := World()).agent("robot")
    robot.see("something_else")
    robot.desire("open")
    robot.desire("!open", priority=1)
    ran = run(world)
    assert whats(ran, "desire") == ["!open", "open"]
    assert whats(ran, "adopt") == whats(ran, "intend") == ["!open"]


def test_what_an_action_brings_into_view_is_seen_in_a_step_of_its_own():
    world = World("at(robot, hall)", "beer(kitchen)")
    world.action("go(Room)", then="!at(Me, _) & at(Me, Room)")
    world.event("drink", by="cat", when="at(robot, stairs)", then="!beer(kitchen)", once=True)
    robot = world.agent("robot", beliefs=["beer(kitchen)"])
    robot.see("at(Me, _)")
    robot.see("beer(Room)", when="at(Me, Room)")
    robot.desire("served")
    robot.rule_out("served", when="!beer(_)")
    robot.plan("served", ["go(stairs)", "go(kitchen)", "go(hall)"])
    ran = run(world)
    assert whats(ran, "do") == ["go(stairs)", "drink", "go(kitchen)"]
    assert time_of(ran, "fact", "!beer(kitchen)") == 2
    assert time_of(ran, "believe", "at(robot, kitchen)") == 3
    assert time_of(ran, "believe", "!beer(kitchen)") == time_of(ran, "believe", "G !served") == 4


def test_it_believes_a_goal_false_only_where_it_can_see():
    robot = (world := World("near(a)")).agent("robot")
    robot.see("lit(Lamp)", when="near(Lamp)")
    robot.desire("lit(a)")
    robot.desire("lit(b)")
    assert whats(run(world), "believe") == ["!lit(a)"]


def test_conclusions_come_and_go_with_their_grounds():
    world = World("level(1)")
    world.event("charge", when="level(1)", then="!level(1) & level(9)")
    robot = world.agent("robot")
    robot.infer("low", when="level(N) & N < 3")
    robot.infer("worried", when="low")
    robot.rule_out("far", when="worried")
    ran = run(world)
    assert [time_of(ran, "believe", p) for p in ("worried", "G !far", "!low", "!worried")] == [0, 0, 1, 1]
    assert whats(ran, "forget") == ["G !far"]


def test_a_note_is_a_belief_that_the_world_does_not_overrule():
    world = World()
    world.action("wave")
    world.event("tick", then="late", once=True)
    robot = world.agent("robot")
    robot.desire("greeted")
    robot.plan("greeted", ["wave", note("greeted")])
    ran = run(world)
    assert whats(ran, "believe") == ["!greeted", "late", "greeted"]
    assert whats(ran, "do") == ["wave", "tick"] and not ran.notes


def test_an_expected_side_effect_is_a_goal_and_no_intention():
    world = World()
    world.action("drill", then="filled & pain")
    patient = world.agent("patient")
    patient.desire("filled")
    patient.expect("pain", of="filled")
    patient.plan("filled", ["drill"])
    ran = run(world)
    assert whats(ran, "adopt") == ["filled", "pain"]
    assert whats(ran, "intend") == ["filled"]
    assert whats(ran, "believe")[:3] == ["!filled", "!pain", "F filled -> F pain"]


def test_functions_take_variables_by_name():
    world = World("at(0, 0)", "gem(2, -1)")

    @world.action("move(DX, DY)", when="at(X, Y)")
    def move(scene, dy, dx, x, y):
        if "wall(X, Y)" in scene:
            return False
        return scene.make("!at(X, Y)", f"at({x + dx},{y + dy})")

    robot = world.agent("robot")
    robot.desire("at(X, Y)", when=["gem(X, Y)", lambda beliefs, x: x > 0])

    @robot.plan("at(X, Y)")
    def nothing(beliefs):
        return None

    @robot.plan("at(ToX, ToY)")
    def walk(beliefs, to_x, to_y, choose):
        x, y = beliefs.one("at(X, Y)")
        assert beliefs.all("gem(X, _)") == [2]
        across, down = ["move(1, 0)"] * (to_x - x), ["move(0, -1)"] * (y - to_y)
        return choose([across + down, down + across])

    runs = [run(world, seed=seed) for seed in range(10)]
    assert {whats(ran, "do")[0] for ran in runs} == {"move(1, 0)", "move(0, -1)"}
    assert all(whats(ran, "fact")[-1] == "at(2, -1)" for ran in runs)


def test_agents_take_turns_unless_the_schedule_is_random():
    def order(seed, **options):
        world = World(**options)
        world.action("step(N)", then="reached(Me, N)")
        for name in "ab":
            agent = world.agent(name)
            agent.desire("reached(Me, 2)")
            agent.plan("reached(Me, 2)", ["step(1)", "step(2)"])
        return "".join(r["agent"] for r in run(world, seed=seed).records if r["op"] == "do")

    assert {order(seed) for seed in range(40)} == {"abab"}
    assert len({order(seed, schedule=at_random) for seed in range(80)}) == 6


def test_an_event_with_variables_happens_once_for_each_value():
    world = World("lamp(a)", "lamp(b)")
    world.event("blow(Lamp)", when="lamp(Lamp)", once=True, chance=0.5)
    world.agent("robot")
    assert {tuple(whats(run(world, seed=seed), "do")) for seed in range(20)} == {
        ("blow(a)", "blow(b)"),
        ("blow(b)", "blow(a)"),
    }


def test_a_goal_that_comes_into_view_already_achieved_is_dropped():
    world = World()
    world.event("dawn", then="light", once=True)
    robot = world.agent("robot")
    robot.see("intruder", when="light")
    robot.desire("!intruder")
    ran = run(world)
    assert time_of(ran, "believe", "!intruder") == time_of(ran, "drop_intention", "!intruder") == 1


def test_a_name_that_nothing_makes_true_is_pointed_out():
    world = World("dirty(hall)", "at(robot, hall)")
    world.action("spill", then="wet")
    world.event("ring", once=True)(lambda scene: scene.make("bell"))
    robot = world.agent("robot")
    robot.desire("!dirty(Room)", when="dirt(Room) & at(Room) & wet & bell")
    assert run(world).notes == [
        "nothing ever made dirt(Room) true; did you mean dirty?",
        "nothing ever made at(Room) true; elsewhere it is like at(robot, hall)",
    ]
