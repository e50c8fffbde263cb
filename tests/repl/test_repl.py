import json
import re
from pathlib import Path

import pytest
from support import DATA, conformance

import intently
from intently.app.repl.commands import COMMANDS
from intently.app.repl.shell import MAX_UNDO, Shell

WILLIE = DATA / "examples" / "willie.bdi"
FORK = """\
add state s0
add state s1 p
add state s2: q, at(a,b)
add step s0 -> s1 a:go
add step s0 → s2 by b:rest
add step s1 s0
add know a s1 s2
add wants a F p when !p
"""
SYNCHRONOUS = """
var x: 0..3 = 0
var y: bool = false
composition synchronous
agent a { action up when x < 3 { x := x + 1 } action stay { } action rest { } }
agent b { action flip when x < 2 { y := !y } }
"""


def values(output):
    return re.findall(r"^(true|false|open)\b", output, re.MULTILINE)


def test_a_formula_is_read_at_the_present_point_of_the_run(repl):
    asked = "p\nF p\ndone(a:go)\nO p\nBel(a, p | q)\n"
    output = repl(FORK + asked + "step go\n" + asked + "step\n" + asked + "back 2\n" + asked)
    start = ["false", "open", "false", "false", "false"]
    assert values(output) == [*start, *["true"] * 5, "false", "open", "false", "true", "false", *start]


def test_step_goes_forward_again_after_back_until_another_is_chosen(repl):
    output = repl(FORK + "step s1\nstep\nback 2\nstep\np\nback\nstep 2\nrun\n")
    assert values(output) == ["true"]
    assert output.endswith("step 0          s0 {}\nstep 1  b:rest  s2 {q, at(a, b)}\n")


def test_where_gives_every_state(repl):
    output = repl(FORK + "where F p\n")
    assert re.findall(r"(\w+) +(s\d)", output) == [("open", "s0"), ("true", "s1"), ("false", "s2")]


@pytest.mark.parametrize("case", conformance("models")[::15], ids=lambda case: str(case["id"]))
def test_values_at_the_start_are_the_checkers_verdicts_and_each_can_be_explained(repl, case):
    model = case["model"] | {
        "initial": case["model"]["initial"][:1],
        "origins": list(case["model"]["states"]),
    }
    Path("m.json").write_text(json.dumps(model))
    formulas = [check["formula"] for check in case["checks"]]
    output = repl("".join(f"eval {formula}\nwhy\n" for formula in formulas) + "worlds\n", "m.json")
    holding = [intently.check("m.json", formula).verdict == "holds" for formula in formulas]
    assert [value == "true" for value in values(output)] == holding


def test_why_shows_the_world_behind_a_doubt_and_all_the_worlds_behind_a_belief(repl):
    doubt, belief = repl(FORK + "step go\nwhy Bel(a, p)\nwhy Bel(a, p | q)\n").split("Bel(a, p | q) is true")
    assert "in which p is false:\n    step 0  s2" in doubt
    assert "in 2 states:\n  ▸ s1 {p}\n    s2 {q, at(a, b)}" in belief


def test_why_shows_a_run_for_each_value_of_an_open_formula(repl):
    true, false = repl(FORK + "why F p\n").split("it is false")
    assert "a:go" in true and "b:rest" in false and "for ever" in false


def test_the_worlds_that_are_wanted_come_with_a_future_and_their_clauses(repl):
    output = repl("step fetch\nwants willie\nstep withdraw\nwants willie\n", WILLIE)
    assert re.search("one future: willie:serve.*served` applies.*does not apply", output, re.DOTALL)


def test_a_synchronous_step_can_be_explained(repl):
    Path("m.bdi").write_text(SYNCHRONOUS)
    script = "step rest\nstep up\nstep up\nstep stay\n"
    script += "why O done(a:rest) & !O done(a:stay ; b:flip)\nwhy F x == 3\n"
    output = repl(script, "m.bdi")
    assert "is true at step 4" in output and "is open at step 4" in output


def test_goto_continues_the_run_if_it_can(repl):
    output = repl("step fetch\ngoto beer == served\nO done(willie:fetch)\ngoto beer == gone\n", WILLIE)
    assert "step 2  willie:serve" in output and values(output) == ["true"]
    assert re.search("another run.*step 1  cat:spill", output, re.DOTALL)


def test_follow_walks_a_counterexample(repl):
    script = "check G beer != gone\nfollow\neval\nstep\neval\nbeer == gone\n"
    assert values(repl(script, WILLIE, status=1)) == ["open", "false", "true"]


def test_follow_takes_up_a_countermodel_which_can_be_mended(repl):
    script = "prove Bel(a, p) -> p\nfollow\neval\nremove bel a\neval\n"
    assert values(repl(script, status=1)) == ["false", "true"]


def test_an_edit_cuts_the_run_only_where_it_must(repl):
    output = repl(FORK + "step s1\nstep\nadd state t\nremove state s2\nY p\nremove step s1 s0\np\n")
    assert values(output) == ["true", "true"]


def test_a_model_that_breaks_its_frame_is_evaluated_with_a_note_and_refused_by_check(repl):
    broken = FORK + "add bel a s0 -> s1\n"
    output = repl(broken + "Bel(a, p)\n")
    assert "breaks bel-4" in output and values(output) == ["true"]
    assert "✗ bel-4" in repl(broken + "conditions\n", status=1)
    assert "demands that Bel is transitive" in repl(broken + "check p\n", status=2)
    assert "note" not in repl(broken + "frame free\nBel(a, p)\ncheck Bel(a, p)\n")


def test_a_clause_can_be_added_to_a_program(repl):
    asked = "Bel(willie, G asked)\n"
    assert values(repl(f"{asked}add assumes willie G asked\n{asked}undo\n{asked}", WILLIE)) == [
        "false",
        "true",
        "false",
    ]


def test_definitions_can_be_replaced_and_reach_proofs_and_clauses(repl):
    script = "def Aim(x) = F x\ndef Aim(x) = G !x\nadd intends b Aim(p)\nInt(b, G !p)\nprove Aim(p) -> !p\n"
    assert values(repl(FORK + script + "save m.json\n")) == ["true"]
    assert intently.check("m.json", "Int(b, G !p)")


def test_proofs_use_the_frame_the_premises_and_a_programs_definitions(repl):
    claim = "prove Bel(a, p) -> Goal(a, p)\n"
    assert "needs realism" in repl("frame cohen-levesque\n" + claim)
    assert "needs the global premise p" in repl("assume globally p\n" + claim)
    assert "countermodel" in repl("assume globally p\nassume nothing\n" + claim, status=1)
    repl("prove Acts(p) -> G(happens(willie:fetch) -> Int(willie, F p))\n", WILLIE)


def test_undo_and_redo(repl):
    output = repl(FORK + "add atom p s0\np\nundo\np\nredo\np\nnew\nundo\np\n")
    assert values(output) == ["true", "false", "true", "true"]


def test_a_command_that_fails_changes_nothing():
    shell = Shell()
    shell.execute("add state s0 p")
    shell.execute("add wants a F p")
    before = shell.now
    for line in ("add wants a F q", "add assumes a Goal(a, p)", "remove atom p", "load absent.json"):
        with pytest.raises(intently.InputError):
            shell.execute(line)
    assert shell.now is before and shell.has_unsaved_edits


def test_saving_never_overwrites_unasked(repl):
    Path("m.json").write_text("precious")
    assert "`save! m.json` replaces it" in repl(FORK + "save m.json\n", status=2)
    assert Path("m.json").read_text() == "precious"
    repl(FORK + "add check aims: Goal(a, F p)\nsave! m.json\n")
    assert intently.check_all("m.json")["aims"].verdict == "holds"


def test_a_saved_script_leads_to_the_same_place(repl):
    script = FORK + "def Here = q\nadd atom p s0\nundo\ncheck G !q\np\nfollow\nstep\nsave s.repl\n"
    repl(script, status=1)
    assert values(repl("source s.repl\nHere & H !p\n", status=1)) == ["true"]


def test_scripts_may_have_comments_continued_lines_and_windows_line_ends(repl):
    script = (
        '\ufeff# a model\r\nADD STATE s0 p "no #1" # first\r\n\r\np & \\\r\n  "no #1"\r\nquit\r\nnonsense\r\n'
    )
    assert values(repl(script)) == ["true"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("why Bel(a, pp)", "  why Bel(a, pp)\n             ^^"),
        ("stepp", "did you mean step?"),
        ("not pq", "unknown name pq"),
        ("add stat s3", "did you mean state?"),
        ("state s3 p", "write: add state STATE"),
        ("add step s0", "write: add step STATE -> STATE"),
        ("add step s0 -> s9", "unknown state s9"),
        ("add state s3 !p", "only the atoms that are true"),
        ("step", "choose one"),
        ("step s0", "no step s0"),
        ("back", "start of the run"),
        ("goto p & q", "no run comes"),
        ("goto F p", "state formula"),
        ("announce p", "truthful"),
        ("believes z", "unknown agent z"),
        ("remove initial s0", "no initial state"),
        ("follow", "no run or model"),
        ("redo", "nothing to redo"),
        ("save m.txt", "NAME.json"),
        ("help nonsense", "no help"),
    ],
)
def test_a_script_stops_at_a_mistake_and_says_where(repl, line, message):
    error = repl(f"{FORK}{line}\nsave m.json\n", status=2)
    assert error.startswith("error: <stdin>:9: ") and message in error
    assert not Path("m.json").exists()


@pytest.mark.parametrize("start", ["", "add state s0 p", f'load "{WILLIE}"'])
def test_no_command_crashes_on_odd_arguments(start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    refused = 0
    for name in COMMANDS:
        shell = Shell()
        shell.run_script([start], "start")
        for text in ("", "(", "s0 ->", '"', "9" * 30, "a ²"):
            try:
                shell.execute(f"{name} {text}".strip())
            except intently.InputError:
                refused += 1
    assert refused > len(COMMANDS)


def test_a_script_that_sources_itself_is_refused(repl):
    Path("a.repl").write_text("source a.repl\n")
    assert "runs itself" in repl("", "--script", "a.repl", status=2)


def test_a_command_that_runs_out_of_time_is_unknown(repl):
    assert "time limit" in repl("prove G F p -> F G p\n", "--timeout", "0.000001", status=3)


def test_help_covers_every_command_and_the_library(repl):
    overview = repl("help\n") + repl("help remove\n")
    assert all(command.usage in overview for command in COMMANDS.values())
    assert "# A persistent goal: kept" in repl("help PGoal\n")


def test_a_saved_script_keeps_what_is_too_old_to_undo(repl):
    script = "".join(f"add state s{number}\n" for number in range(MAX_UNDO + 5))
    error = repl(script + "save all.repl\n" + "undo\n" * (MAX_UNDO + 1), status=2)
    assert f":{2 * MAX_UNDO + 7}: there is nothing to undo" in error
    assert Path("all.repl").read_text() == script


def test_wide_states_are_told_by_how_they_differ(repl):
    Path("m.bdi").write_text("var x[0..19]: bool = false agent a { observes action go { x[19] := true } }")
    assert "▸ this state\n  as here, but x[19] = true" in repl("believes a\n", "m.bdi")
