"""Random formulas, models and programs, for engines to test one another on."""

EVENTS = ["a:go", "a:rest", "b:go"]
ATOMS = ["p", "q"]


def action(rng, depth, test):
    shape = rng.choice(["event", "event", "test", ";", ";", "|", "*"]) if depth else "event"
    if shape == "event":
        return rng.choice(EVENTS)
    if shape == "test":
        return f"({test()})?"
    if shape == "*":
        return f"({action(rng, depth - 1, test)})*"
    return f"({action(rng, depth - 1, test)} {shape} {action(rng, depth - 1, test)})"


def formula(rng, depth, atoms=ATOMS, *, modal=True, future=True, past=True, branching=False):
    """Under `A` and `E`, which set `branching`, no past operator holds a future one."""

    def part(**changes):
        options = {"modal": modal, "future": future, "past": past, "branching": branching} | changes
        return formula(rng, depth - 1, atoms, **options)

    def window():
        low = rng.choice([0, 0, 1, 2])
        return rng.choice(["", "", f"[{low},{low + rng.randrange(4)}]"])

    kinds = ["atom", "not", "connective", "connective"]
    kinds += ["next", "sometime", "sometime", "until", "until", "happens"] * future
    kinds += ["previously", "once", "since", "done"] * past + ["attitude", "attitude", "path", "mb"] * modal
    earlier = {"future": future and not branching}
    match rng.choice(kinds) if depth > 0 else "atom":
        case "atom":
            return f"({rng.choice(atoms)})"
        case "not":
            return f"!{part()}"
        case "connective":
            return f"({part()} {rng.choice(['&', '|', '->', '<->'])} {part()})"
        case "next":
            return f"X {part()}"
        case "sometime":
            return f"{rng.choice('FG')}{window()} {part()}"
        case "until":
            return f"({part()} {rng.choice('UWR')} {part()})"
        case "happens":
            return f"happens({action(rng, depth, part)})" if past else f"X {part()}"
        case "previously":
            return f"Y {part(**earlier)}"
        case "once":
            return f"{rng.choice('OH')}{window()} {part(**earlier)}"
        case "since":
            return f"({part(**earlier)} S {part(**earlier)})"
        case "done":
            return f"done({action(rng, depth, lambda: part(**earlier))})"
        case "path":
            return f"{rng.choice('AE')} {part(future=True, branching=True)}"
        case "mb":
            return f"MB({{a, b}}, {part(future=True, branching=False)})"
    attitude = rng.choice(["Know", "Bel", "Goal", "Int"])
    return f"{attitude}({rng.choice('ab')}, {part(future=True, branching=False)})"


def clauses(rng, atoms, word, past):
    for _ in range(rng.choice([0, 0, 1, 2])):
        body = formula(rng, rng.choice([1, 1, 2]), atoms, modal=False, past=past and rng.random() < 0.3)
        yield body, rng.choice(atoms) if word != "assumes" and rng.random() < 0.5 else "true"


def json_document(rng, size, *, degree=2, past=True):
    names = [f"s{number}" for number in range(size)]

    def some(items, most):
        return rng.sample(items, rng.randint(0, min(most, len(items))))

    def agent():
        blocks = {}
        for name in names:
            blocks.setdefault(rng.randrange(size), []).append(name)
        mind = {"know": list(blocks.values())} if rng.random() < 0.6 else {}
        for key, word in (("bel", "assumes"), ("goal", "wants"), ("int", "intends")):
            if rng.random() < 0.25:
                mind[key] = {name: some(names, 2) for name in names}
            mind[word] = [{"formula": body, "when": when} for body, when in clauses(rng, ATOMS, word, past)]
        return mind

    return {
        "frame": "free",
        "atoms": ATOMS,
        "events": EVENTS,
        "states": {name: some(ATOMS, 2) for name in names},
        "transitions": [
            {"from": name, "to": rng.choice(names), "events": some(EVENTS, 2)}
            for name in names
            for _ in range(rng.choice([0, *[1, degree, degree] * 2]))
        ],
        "initial": names[: rng.choice([1, 1, 2])],
        "origins": names if rng.random() < 0.2 else some(names, 2),
        "fair": some(["p", "!q", "done(a:go)", "done(a:rest | b:go)"], 2) if rng.random() < 0.3 else [],
        "agents": {"a": agent(), "b": agent()},
    }


def term(rng, depth, variables):
    if not depth:
        return rng.choice([*variables, *variables, str(rng.randint(-4, 9))])
    left, right = term(rng, depth - 1, variables), term(rng, rng.randrange(depth), variables)
    operator = rng.choice(["+", "-", "*", "/", "%", "if"])
    if operator == "if":
        return f"(if {comparison(rng, depth - 1, variables)} then {left} else {right})"
    if operator in "/%":
        right = rng.choice([str(rng.choice([-3, -1, 2, 3, 5, 8])), f"(2 * {rng.choice(variables)} + 1)"])
    return f"({left} {operator} {right})"


def comparison(rng, depth, variables):
    operator = rng.choice(["==", "!=", "<", "<=", ">", ">="])
    return f"{term(rng, depth, variables)} {operator} {term(rng, rng.randint(0, depth), variables)}"


PROGRAM_ATOMS = ["p", "n > 0", "door == open", "row[n % 2]"]


def program_text(rng):
    def condition():
        return formula(rng, rng.randrange(2), PROGRAM_ATOMS, modal=False, future=False, past=False)

    updates = {
        "p": lambda: rng.choice([f"p := {condition()}", "p := any"]),
        "n": lambda: rng.choice([f"n := {term(rng, 1, ['n'])} % 3 - 1", "n := 0..1", "n := {-1, n}"]),
        "door": lambda: rng.choice(["door := open", f"if {condition()} {{ door := {{shut, locked}} }}"]),
        "row": lambda: f"row[{rng.choice(['0', 'n % 2'])}] := {condition()}",
    }
    synchronous = rng.random() < 0.4
    lines = [
        "composition synchronous" * synchronous,
        "var p: bool" + rng.choice(["", " = true"]),
        "var n: -1..1" + rng.choice(["", " = 0"]),
        "var door: {open, shut, locked} = shut",
        "var row[2]: bool = false",
        rng.choice(["", "", "init p | n == 0"]),
        rng.choice(["", "", "", "fair p", "fair done(a:go)"]),
    ]
    for agent, names, own in (("a", ["go", "rest"], ["p", "n"]), ("b", ["go"], ["door", "row"])):
        lines.append(f"agent {agent} {{ observes {', '.join(rng.sample(list(updates), rng.randint(1, 4)))}")
        for name in names:
            written = rng.sample(own if synchronous else list(updates), rng.randint(0, 2))
            guard = f"when {condition()}" if rng.random() < 0.6 else ""
            lines.append(f"action {name} {guard} {{ {'; '.join(updates[key]() for key in written)} }}")
        for word in ("assumes", "wants", "intends"):
            lines += [f"{word} {body} when {when}" for body, when in clauses(rng, PROGRAM_ATOMS, word, True)]
        lines.append("}")
    return "\n".join(lines)
