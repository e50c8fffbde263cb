"""Three more scalable ISPL models, of other shapes: a ring with shared resources, a grid, and a tree."""

from ispl_families import agent, all_of, any_of, model


def philosophers(n: int) -> str:
    """Each fork is the table's, and goes to the left-hand claimant if both reach for it."""
    seats = range(n)
    table = agent(
        "Environment",
        variables=[f"fork{i} : {{free, left, right}}" for i in seats],
        actions=["serve"],
        protocol=["Other : {serve}"],
        evolution=[
            line
            for i in seats
            for line in (
                f"fork{i} = left if fork{i} = free and P{i}.Action = first",
                f"fork{i} = right if fork{i} = free and P{(i - 1) % n}.Action = second "
                f"and !(P{i}.Action = first)",
                f"fork{i} = free if (fork{i} = left and P{i}.Action = put) "
                f"or (fork{i} = right and P{(i - 1) % n}.Action = put)",
            )
        ],
    )
    diners = [
        agent(
            f"P{i}",
            lobsvars=[f"fork{i}", f"fork{(i + 1) % n}"],
            variables=["meals : 0..2"],
            actions=["think", "first", "second", "put"],
            protocol=[
                f"Environment.fork{i} = free : {{think, first}}",
                f"Environment.fork{i} = left and Environment.fork{(i + 1) % n} = free : {{think, second}}",
                f"Environment.fork{i} = left and Environment.fork{(i + 1) % n} = right : {{put}}",
                "Other : {think}",
            ],
            evolution=["meals = meals + 1 if Action = put and meals < 2"],
        )
        for i in seats
    ]
    return model(
        f"Dining philosophers, {n} seats",
        semantics="SingleAssignment",
        agents=[table, *diners],
        atoms=[
            *(
                f"eats{i} if Environment.fork{i} = left and Environment.fork{(i + 1) % n} = right"
                for i in seats
            ),
            "stuck if " + all_of(f"Environment.fork{i} = left" for i in seats),
            "full if " + all_of(f"P{i}.meals = 2" for i in seats),
        ],
        init=[f"Environment.fork{i} = free and P{i}.meals = 0" for i in seats],
        groups=["pair = {P0, P1}"],
        formulas=[
            "AG(eats0 -> K(P0, !eats1))",
            "AG !stuck",
            "EF full",
            "AG(!stuck -> EF eats0)",
            "LTL G F eats0 -> G F !eats1",
            "AG(eats0 -> GCK(pair, !eats1))",
        ],
    )


def pursuit(n: int) -> str:
    """Two hunters and a hare move at once on an n by n board."""
    names = ["Hare", "Hound", "Falcon"]
    moves = {"east": ("x", "+", f"< {n - 1}"), "west": ("x", "-", "> 0")}
    moves |= {"north": ("y", "+", f"< {n - 1}"), "south": ("y", "-", "> 0")}
    runners = [
        agent(
            name,
            variables=[f"x : 0..{n - 1}", f"y : 0..{n - 1}"],
            actions=["stay", *moves],
            protocol=[f"{axis} {room} : {{stay, {move}}}" for move, (axis, _, room) in moves.items()],
            evolution=[
                f"{axis} = {axis} {sign} 1 if Action = {move}" for move, (axis, sign, _) in moves.items()
            ],
        )
        for name in names
    ]
    corners = [(n // 2, n // 2), (0, 0), (n - 1, n - 1)]
    return model(
        f"Pursuit on a board of {n} by {n}",
        semantics="MultiAssignment",
        agents=runners,
        atoms=[
            "caught if " + any_of(f"(Hare.x = {name}.x and Hare.y = {name}.y)" for name in names[1:]),
            "level if Hare.y = Hound.y",
        ],
        init=[f"{name}.x = {x} and {name}.y = {y}" for name, (x, y) in zip(names, corners, strict=True)],
        groups=["hound = {Hound}", "hare = {Hare}", "hunters = {Hound, Falcon}"],
        formulas=[
            "EF caught",
            "AG(caught -> K(Hound, caught))",
            "<hound>F level",
            "<hare>G !caught",
            "AF caught",
        ],
    )


def election(n: int) -> str:
    """In a binary tree, each node passes the highest rank that it has heard of up to its parent."""
    nodes = range(1, n + 1)
    says = [f"say{rank}" for rank in range(4)]
    members = [
        agent(
            f"N{i}",
            variables=["own : 0..3", "best : 0..3"],
            actions=["rest", *says],
            protocol=[f"best = {rank} : {{rest, say{rank}}}" for rank in range(4)],
            evolution=[
                "best = own if own > best",
                *(
                    f"best = {rank} if best < {rank} and N{child}.Action = say{rank}"
                    for child in (2 * i, 2 * i + 1)
                    if child <= n
                    for rank in (1, 2, 3)
                ),
            ],
        )
        for i in nodes
    ]
    return model(
        f"Election in a tree of {n} nodes",
        semantics="MultiAssignment",
        agents=members,
        atoms=[
            "top if N1.best = 3",
            "someone if " + any_of(f"N{i}.own = 3" for i in nodes),
            f"last if N{n}.own = 3",
        ],
        init=[f"N{i}.best = 0" for i in nodes],
        groups=[f"ends = {{N1, N{n}}}"],
        formulas=[
            "AG(top -> K(N1, someone))",
            "AG(someone -> EF top)",
            "someone -> AF top",
            "AG((top and last) -> GK(ends, last))",
            "AG(top -> DK(ends, someone))",
        ],
    )


MORE_FAMILIES = {"philosophers": philosophers, "pursuit": pursuit, "election": election}
