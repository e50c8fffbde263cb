"""Random formulas, models and programs, for engines to test one another on."""

EVENTS = ["a:go", "a:rest", "b:go"]
ATOMS = ["p", "q"]
FAIRNESS = ["p", "!p", "done(a:go)", "done(a:rest | b:go)", "done(a:_) | p", "done(b:go) & !p", "!done(a:go)"]
FAIRNESS += ["!(done(a:go) & p)", "done(a:_) <-> p"]


def action(rng, depth, test):
    shape = rng.choice(["event", "event", "test", ";", ";", "|", "*"]) if depth else "event"
    if shape == "event":
        return rng.choice(EVENTS)
    if shape == "test":
        return f"({test()})?"
    if shape == "*":
        return f"({action(rng, depth - 1, test)})*"
    return f"({action(rng, depth - 1, test)} {shape} {action(rng, depth - 1, test)})"


def formula(rng, depth, atoms=ATOMS, *, modal=True, future=True, past=True, branching=False, rare=False):
    """Under `A` and `E`, which set `branching`, no past operator holds a future one.

    `rare` adds what only the model checker knows, or few people write.
    """

    def part(**changes):
        options = {"modal": modal, "future": future, "past": past, "branching": branching} | changes
        return formula(rng, depth - 1, atoms, **options, rare=rare)

    def window():
        low = rng.choice([0, 0, 1, 2])
        return rng.choice(["", "", f"[{low},{low + rng.randrange(4)}]"])

    kinds = ["atom", "not", "connective", "connective"]
    kinds += ["next", "sometime", "sometime", "until", "until", "happens"] * future
    kinds += ["previously", "once", "since", "done"] * past + ["attitude", "attitude", "path", "mb"] * modal
    kinds += ["constant", "count", "if", *["any event"] * past, *["group"] * modal] * rare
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
        case "constant":
            return rng.choice(["true", "false"])
        case "count":
            total = " + ".join(f"(if {part()} then 1 else 0)" for _ in range(2))
            return f"({total} {rng.choice(['==', '<', '>='])} {rng.choice([1, 2])})"
        case "if":
            return f"(if {part()} then {part()} else {part()})"
        case "any event":
            return f"done({rng.choice('ab')}:_)"
        case "group":
            operator, group = rng.choice(["EK", "DK", "CK", "MB"]), rng.choice(["a, b", "a, b", "b"])
            return f"{operator}({{{group}}}, {part(future=True, branching=False)})"
        case "mb":
            return f"MB({{a, b}}, {part(future=True, branching=False)})"
    attitude = rng.choice(["Know", "Bel", "Goal", "Int"])
    return f"{attitude}({rng.choice('ab')}, {part(future=True, branching=False)})"


def stretched(rng, depth, atoms=ATOMS, *, reach=40, modal=True, future=True, past=True, branching=False):
    """A formula of wide windows and long chains of operators, none of which spans much more than `reach`."""

    def part(**changes):
        options = {"modal": modal, "future": future, "past": past, "branching": branching} | changes
        return stretched(rng, depth - 1, atoms, reach=reach, **options)

    def literal():
        return f"{rng.choice(['', '!'])}({rng.choice(atoms)})"

    def span():
        # Counters are binary, so they go wrong next to the powers of two.
        return min(reach, rng.choice([0, 1, rng.randint(2, 9), rng.randint(0, reach), _near_a_power(rng)]))

    if not depth:
        return rng.choice([literal(), literal(), literal(), f"done({rng.choice(EVENTS)})" * past or "true"])
    back = past and (not future or rng.random() < 0.35)
    inner = {"future": future and not branching} if back else {}
    step, sometime, always, binary = ("Y", "O", "H", "S") if back else ("X", "F", "G", "UUWR")
    length = rng.randint(2, min(reach, 12))
    match rng.choice(
        ["window"] * 5 + ["steps", "chain", "nest", "action", "both", "both", *["modal"] * modal]
    ):
        case "window":
            low = span()
            return f"{rng.choice([sometime, always])}[{low},{low + span()}] {part(**inner)}"
        case "steps":
            return f"{step} " * span() + part(**inner)
        case "chain":
            operators = rng.sample(
                [step, step, sometime, always, "!", f"{sometime}[1,2]", f"{always}[0,2]"], 3
            )
            return " ".join([*rng.choices(operators, k=length), part(**inner)])
        case "nest":
            links = [f"& {step}", f"| {step}", f"-> {step}", f"& {sometime}", f"| {always}", *binary]
            links, text = rng.sample(links, rng.choice([1, 1, 2])), part(**inner)
            for link in rng.choices(links, k=length):
                text = (
                    f"({text} {link} {literal()})" if rng.random() < 0.1 else f"({literal()} {link} {text})"
                )
            return text
        case "action" if past:
            events = rng.choices(["a:go", "a:_", "(a:_ | b:_)", "(a:_ | b:_)", "(b:go)*"], k=length // 2)
            return f"{'done' if back else 'happens'}({' ; '.join(events)} ; ({part(**inner)})?)"
        case "modal" if rng.random() < 0.6:
            return f"{rng.choice('AE')} {part(future=True, branching=True)}"
        case "modal":
            content = part(future=True, past=False)
            return f"{rng.choice(['Know', 'Bel', 'Goal', 'Int'])}({rng.choice('ab')}, {content})"
    connective = rng.choice(["&", "|", "->", "<->", rng.choice(binary)])
    return f"({part(**inner)} {connective} {rng.choice(['', '!'])}{part(**inner)})"


def crowded(rng, atoms=ATOMS, *, modal=True):
    """Many small temporal claims at once, as assumptions and guarantees are written."""
    forms = ["G F {}", "G F {}", "F G {}", "F {}", "G {}", "G({} -> F {})", "({} U {})", "({} W {})"]
    forms += ["G({} -> X {})", "X X {}", "F({} & X F {})", "G({} -> Y {})", "G F({} & Y {})", "F[1,3] {}"]

    def local():
        if rng.random() < 0.15:
            return f"done({rng.choice(EVENTS)})"
        if modal and rng.random() < 0.1:
            return f"{rng.choice('AE')} {rng.choice(forms).format(local(), local())}"
        return formula(rng, rng.randrange(2), atoms, modal=False, future=False, past=False)

    def several(connective, most):
        claims = [rng.choice(forms).format(local(), local()) for _ in range(rng.randint(1, most))]
        return "(" + f" {connective} ".join(claims) + ")"

    outline = rng.choice(["{} -> {}", "{} -> {}", "{} <-> {}", "F {} -> {}", "{} U !{}", "G({} -> {})"])
    body = outline.format(several("&", 5), several(rng.choice("&||"), 3))
    return rng.choice(["{}", "{}", *["G E !({})", "F A ({})", "E ({})"] * modal]).format(body)


def _near_a_power(rng):
    return 2 ** rng.randint(1, 7) + rng.choice([-1, 0, 1])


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
        "fair": some([*FAIRNESS, "!q"], 2) if rng.random() < 0.3 else [],
        "agents": {"a": agent(), "b": agent()},
    }


def few_runs_document(rng, size):
    """Long paths that fork a few times and end in loops with no way out, so that all runs can be listed."""
    document = json_document(rng, size, past=False)
    names, steps, start = list(document["states"]), [], 0
    ends = sorted({*rng.sample(range(size), min(size, rng.randint(0, 2))), size - 1})
    for end in ends:
        loop = rng.randint(start, end)
        steps += [(at, at + 1) for at in range(start, end)] + [(end, loop)] * (rng.random() < 0.9)
        for source in rng.sample(range(start, loop), min(loop - start, rng.randint(1, 2))):
            steps.append((source, rng.randint(source + 1, size - 1)))
        start = end + 1
    truth, fickleness = set(), {atom: rng.choice([0.05, 0.2, 0.5]) for atom in ATOMS}
    for number, name in enumerate(names):
        truth ^= {atom for atom in ATOMS if rng.random() < (fickleness[atom] if number else 0.5)}
        document["states"][name] = sorted(truth)
    transitions = [{"from": names[a], "to": names[b], "events": [rng.choice(EVENTS)]} for a, b in steps]
    return document | {"transitions": transitions, "origins": names}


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


def long_sum(rng, variables):
    """The engine compares sums of four or more terms in a way of their own."""
    terms = [term(rng, rng.choice([0, 0, 1]), variables) for _ in range(rng.randint(4, 7))]
    signs = [rng.choice(["+", "+", "-"]) for _ in terms[1:]]
    signs[rng.randrange(len(signs))] = rng.choice(["==", "!=", "<", "<=", ">", ">="])
    return " ".join(f"{sign} {addend}" for sign, addend in zip(["", *signs], terms, strict=True))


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
        f"fair {rng.choice(FAIRNESS)}" * (rng.random() < 0.4),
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
