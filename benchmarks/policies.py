"""Policies over a log's data, each with a log that keeps it, for intently and for MonPoly."""

import random
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple

PER_STEP = 4
TAIL = 1000
"""The records that follow a planted fault. They outlast every window that looks ahead."""

Event = tuple[str | int, ...]
"""An agent, an action and its arguments."""


class Policy(NamedTuple):
    """One demand in both languages. MonPoly's formula gives the violations, and has agents as arguments."""

    events: Callable[[random.Random], Iterator[Event]]
    fault: list[Event]
    formula: str
    signature: str
    violations: str
    delay: int = 0
    """How long after the step that MonPoly names the fault becomes certain."""
    options: tuple[str, ...] = ()
    """For MonPoly, where its defaults will not do."""


def lookups(rng: random.Random) -> Iterator[Event]:
    for n in count():
        order, agent = f"o{n}", f"bot{rng.randrange(50)}"
        yield agent, "lookup", order
        if n > 100 and rng.random() < 0.6:
            yield agent, "refund", f"o{n - rng.randrange(100)}", rng.randrange(1, 500)


def reports(rng: random.Random) -> Iterator[Event]:
    owed: deque[int] = deque()
    for n in count():
        amount = rng.randrange(1, 3000)
        yield f"c{rng.randrange(5000)}", "pay", f"t{n}", amount
        if amount > 2000:
            owed.append(n)
        while owed and owed[0] < n - 40:
            yield "bank", "report", f"t{owed.popleft()}"


def approvals(rng: random.Random) -> Iterator[Event]:
    boss: dict[str, str] = {}
    for n in count():
        author = f"a{rng.randrange(1000)}"
        if author not in boss or rng.random() < 0.05:
            if author in boss:
                yield boss[author], "leave", author
                yield from [("clerk", "file", f"d{n}")] * PER_STEP
            boss[author] = f"m{rng.randrange(100)}"
            yield boss[author], "lead", author
        yield boss[author], "approve", f"d{n}"
        yield author, "publish", f"d{n}"
        yield from [("clerk", "file", f"d{n}")] * PER_STEP


def limits(rng: random.Random) -> Iterator[Event]:
    for n in count():
        yield f"u{rng.randrange(500)}", "withdraw", f"w{n}", rng.randrange(1, 100)


def handles(rng: random.Random) -> Iterator[Event]:
    """No file is touched twice in one step."""
    owners: dict[int, str] = {}
    recent: deque[int] = deque(maxlen=PER_STEP)
    while True:
        if (file := rng.randrange(2000)) in recent:
            continue
        recent.append(file)
        if file not in owners:
            owners[file] = f"p{rng.randrange(40)}"
            yield owners[file], "open", f"f{file}"
        elif rng.random() < 0.5:
            yield owners[file], "read", f"f{file}"
        else:
            yield owners.pop(file), "close", f"f{file}"


def logins(rng: random.Random) -> Iterator[Event]:
    failures: dict[str, deque[int]] = {}
    for n in count():
        user = f"u{rng.randrange(300)}"
        latest = failures.setdefault(user, deque(maxlen=3))
        if rng.random() < 0.3 and (len(latest) < 3 or latest[0] < n - 62 * PER_STEP):
            latest.append(n)
            yield user, "fail", f"s{n}"
        else:
            yield user, "login", f"s{n}"


def quarantines(rng: random.Random) -> Iterator[Event]:
    blocked_until: dict[str, int] = {}
    for n in count():
        host = f"h{rng.randrange(3000)}"
        if rng.random() < 0.1 or blocked_until.get(host, 0) > n:
            blocked_until[host] = n + 52 * PER_STEP
            yield "guard", "block", host
        else:
            yield f"c{rng.randrange(200)}", "connect", host, rng.randrange(1, 1024)


def _interleaved(rng: random.Random, story: Callable[[int], list[Event]], width: int) -> Iterator[Event]:
    """So many stories are under way at once. In each round all go on by one event, in random order."""
    numbers = count()
    stories: list[list[Event]] = [[] for _ in range(width)]
    while True:
        rng.shuffle(stories)
        for events in stories:
            events += [] if events else reversed(story(next(numbers)))
            yield events.pop()


def transactions(rng: random.Random) -> Iterator[Event]:
    def story(n: int) -> list[Event]:
        client = f"c{rng.randrange(100)}"
        writes: list[Event] = [(client, "write", f"x{n}", rng.randrange(1000))] * rng.randrange(4)
        return [(client, "begin", f"x{n}"), *writes, (client, "commit", f"x{n}")]

    return _interleaved(rng, story, 20)


def shipments(rng: random.Random) -> Iterator[Event]:
    def story(n: int) -> list[Event]:
        customer, item, depot = f"c{rng.randrange(2000)}", f"i{rng.randrange(5000)}", f"d{rng.randrange(20)}"
        return [
            (customer, "order", f"o{n}", item),
            (depot, "reserve", item),
            (customer, "pay", f"o{n}"),
            (depot, "ship", f"o{n}"),
        ]

    return _interleaved(rng, story, 50)


def notices(rng: random.Random) -> Iterator[Event]:
    due: deque[tuple[int, Event]] = deque()
    for n in count():
        if due and due[0][0] <= n:
            yield due.popleft()[1]
        else:
            owner = f"u{rng.randrange(1000)}"
            yield owner, "notify", f"r{n}"
            if rng.random() < 0.7:
                due.append((n + rng.randrange(110, 160) * PER_STEP, (owner, "delete", f"r{n}")))


def quotes(rng: random.Random) -> Iterator[Event]:
    def story(n: int) -> list[Event]:
        limit = rng.randrange(100, 1000)
        asked = f"c{rng.randrange(500)}", "ask", f"q{n}", limit
        return [asked, ("shop", "offer", f"q{n}", limit - rng.randrange(50))]

    return _interleaved(rng, story, 40)


def tickets(rng: random.Random) -> Iterator[Event]:
    def story(n: int) -> list[Event]:
        worker = f"w{rng.randrange(30)}"
        ignored: list[Event] = [("desk", "assign", f"k{n}", "nobody")] * (rng.random() < 0.2)
        assigned: list[Event] = [("desk", "assign", f"k{n}", worker), (worker, "resolve", f"k{n}")]
        return [(f"u{rng.randrange(1000)}", "raise", f"k{n}"), *ignored, *assigned]

    return _interleaved(rng, story, 30)


def sessions(rng: random.Random) -> Iterator[Event]:
    def story(n: int) -> list[Event]:
        user, session = f"user{rng.randrange(900)}", f"session_{rng.getrandbits(64):016x}"
        queries: list[Event] = [(user, "query", session, rng.randrange(100))] * rng.randrange(1, 5)
        return [(user, "authenticate", session), *queries, (user, "idle", session), (user, "logout", session)]

    return _interleaved(rng, story, 200)


def coupons(rng: random.Random) -> Iterator[Event]:
    for n in count():
        yield f"c{rng.randrange(100)}", "spend", f"k{n}"


def outcomes(rng: random.Random) -> Iterator[Event]:
    def story(n: int) -> list[Event]:
        ending = "shop", rng.choice(["ship", "cancel"]), f"o{n}"
        return [("shop", "accept", f"o{n}", rng.randrange(500)), ending]

    return _interleaved(rng, story, 8)


POLICIES = {
    "lookups": Policy(
        lookups,
        [("bot1", "refund", "nothing", 5)],
        "forall a, o: G(done(a:refund(o, _)) -> O[0,600] exists b: done(b:lookup(o)))",
        "lookup(string, string) refund(string, string, int)",
        "(EXISTS v. refund(a,o,v)) AND NOT ONCE[0,600] (EXISTS b. lookup(b,o))",
    ),
    "reports": Policy(
        reports,
        [("c1", "pay", "hidden", 2500)],
        "forall c, t, v: G(done(c:pay(t, v)) & v > 2000 -> F[0,20] done(bank:report(t)))",
        "pay(string, string, int) report(string, string)",
        'pay(c,t,v) AND v > 2000 AND NOT EVENTUALLY[0,20] report("bank",t)',
        delay=20,
    ),
    "approvals": Policy(
        approvals,
        [("a1", "publish", "draft")],
        "forall a, d: G(done(a:publish(d))"
        " -> O[0,100] exists m: done(m:approve(d)) & (!done(m:leave(a)) S done(m:lead(a))))",
        "lead(string, string) leave(string, string) approve(string, string) publish(string, string)"
        " file(string, string)",
        "publish(a,d) AND NOT ONCE[0,100] (EXISTS m. approve(m,d) AND ((NOT leave(m,a)) SINCE lead(m,a)))",
    ),
    "limits": Policy(
        limits,
        [("u1", "withdraw", "large", 10001)],
        "forall u: G(done(u:withdraw(_, _))"
        " -> (sum w, v: if O[0,300] done(u:withdraw(w, v)) then v else 0) <= 10000)",
        "withdraw(string, string, int)",
        "(EXISTS w, v. withdraw(u,w,v)) AND (s <- SUM v; u ONCE[0,300] withdraw(u,w,v)) AND s > 10000",
    ),
    "handles": Policy(
        handles,
        [("p1", "open", "twice"), *[("p1", "read", "twice")] * PER_STEP, ("p1", "open", "twice")],
        "forall p, f: G(done(p:open(f)) -> !Y(!done(p:close(f)) S done(p:open(f))))",
        "open(string, string) read(string, string) close(string, string)",
        "open(p,f) AND PREVIOUS ((NOT close(p,f)) SINCE open(p,f))",
    ),
    "logins": Policy(
        logins,
        [("mallory", "fail", f"guess{n}") for n in range(4)],
        "forall u: G(done(u:fail(_)) -> (count s: O[0,60] done(u:fail(s))) <= 3)",
        "fail(string, string) login(string, string)",
        "(EXISTS s. fail(u,s)) AND (n <- CNT s; u ONCE[0,60] fail(u,s)) AND n > 3",
    ),
    "quarantines": Policy(
        quarantines,
        [("guard", "block", "bad"), *[("c1", "connect", "good", 80)] * 3, ("c1", "connect", "bad", 80)],
        "forall h: G(done(guard:block(h)) -> G[1,50] !(exists c: done(c:connect(h, _))))",
        "block(string, string) connect(string, string, int)",
        'block("guard",h) AND EVENTUALLY[1,50] (EXISTS c, p. connect(c,h,p))',
        delay=1,
    ),
    "transactions": Policy(
        transactions,
        [("c1", "begin", "lost"), *[("c1", "write", "lost", 1)] * 3, ("c1", "abort", "lost")],
        "forall c, x: G(done(c:begin(x)) -> !done(c:abort(x)) U[0,40] done(c:commit(x)))",
        "begin(string, string) write(string, string, int) commit(string, string) abort(string, string)",
        "begin(c,x) AND NOT ((NOT abort(c,x)) UNTIL[0,40] commit(c,x))",
        delay=1,
        # Its default engine stops with a failed assertion here. This is the quickest way round that.
        options=("-verified",),
    ),
    "shipments": Policy(
        shipments,
        [("c1", "order", "odd", "rare"), ("c1", "pay", "odd"), ("d1", "ship", "odd")],
        "forall d, o: G(done(d:ship(o)) -> exists c, i:"
        " O[0,100] done(c:order(o, i)) & O[0,100] done(c:pay(o)) & O[0,100] done(d:reserve(i)))",
        "order(string, string, string) reserve(string, string) pay(string, string) ship(string, string)",
        "ship(d,o) AND NOT (EXISTS c, i."
        " ship(d,o) AND (ONCE[0,100] order(c,o,i)) AND (ONCE[0,100] pay(c,o))"
        " AND (ONCE[0,100] reserve(d,i)))",
    ),
    "notices": Policy(
        notices,
        [("u1", "notify", "hasty"), ("u1", "delete", "hasty")],
        "forall u, r: G(done(u:delete(r)) -> O[100,200] done(u:notify(r)))",
        "notify(string, string) delete(string, string)",
        "delete(u,r) AND NOT ONCE[100,200] notify(u,r)",
    ),
    "quotes": Policy(
        quotes,
        [("c1", "ask", "dear", 100), ("shop", "offer", "dear", 101)],
        "forall c, q, limit: G(done(c:ask(q, limit))"
        " -> F[0,30] exists price: done(shop:offer(q, price)) & price <= limit)",
        "ask(string, string, int) offer(string, string, int)",
        'ask(c,q,l) AND NOT (EXISTS p. ask(c,q,l) AND (EVENTUALLY[0,30] offer("shop",q,p)) AND p <= l)',
        delay=30,
    ),
    "tickets": Policy(
        tickets,
        [("u1", "raise", "stuck"), ("desk", "assign", "stuck", "w1"), ("w2", "resolve", "stuck")],
        "forall u, k: G(done(u:raise(k))"
        " -> F[0,30] exists w: done(desk:assign(k, w)) & F[0,20] done(w:resolve(k)))",
        "raise(string, string) assign(string, string, string) resolve(string, string)",
        "raise(u,k) AND NOT EVENTUALLY[0,30]"
        ' (EXISTS w. assign("desk",k,w) AND EVENTUALLY[0,20] resolve(w,k))',
        delay=30,
    ),
    "sessions": Policy(
        sessions,
        [("user1", "query", "stolen", 1)],
        "forall u, s: G(done(u:query(s, _)) -> !done(u:logout(s)) S done(u:authenticate(s)))",
        "authenticate(string, string) query(string, string, int) idle(string, string) logout(string, string)",
        "(EXISTS v. query(u,s,v)) AND NOT ((NOT logout(u,s)) SINCE authenticate(u,s))",
    ),
    "coupons": Policy(
        coupons,
        [("c1", "spend", "k5")],
        "forall c, k: G(done(c:spend(k)) -> !Y O exists d: done(d:spend(k)))",
        "spend(string, string)",
        "spend(c,k) AND PREVIOUS ONCE (EXISTS d. spend(d,k))",
    ),
    "refunds": Policy(
        lookups,
        [("bot1", "refund", "nothing", 5)],
        "forall a, o: G(done(a:refund(o, _)) -> O exists b: done(b:lookup(o)))",
        "lookup(string, string) refund(string, string, int)",
        "(EXISTS v. refund(a,o,v)) AND NOT ONCE (EXISTS b. lookup(b,o))",
    ),
    "outcomes": Policy(
        outcomes,
        [("shop", "accept", "forgotten", 1)],
        "forall o: G(done(shop:accept(o, _)) -> F[0,5](done(shop:ship(o)) | done(shop:cancel(o))))",
        "accept(string, string, int) ship(string, string) cancel(string, string)",
        '(EXISTS v. accept("shop",o,v)) AND NOT EVENTUALLY[0,5] (ship("shop",o) OR cancel("shop",o))',
        delay=5,
    ),
}


def write(name: str, records: int, folder: Path, *, sound: bool) -> None:
    """`log.jsonl` and `spec.bdi` for intently; `events.log`, `events.sig`, `violations.mfotl` for MonPoly.

    Unless it is sound, the log breaks its policy once, near its end. The fault starts a step.
    """
    policy = POLICIES[name]
    events, fault = policy.events(random.Random(1)), [] if sound else policy.fault
    rows = chain(islice(events, (records - TAIL) // PER_STEP * PER_STEP), fault, events)
    with (folder / "log.jsonl").open("w") as ours, (folder / "events.log").open("w") as theirs:
        for number, (agent, action, *values) in enumerate(islice(rows, records)):
            t, arguments = number // PER_STEP, list(map(str, values))
            what = f"{action}({', '.join(arguments)})"
            ours.write(f'{{"t": {t}, "agent": "{agent}", "op": "do", "what": "{what}"}}\n')
            stamp = "" if number % PER_STEP else f"\n@{t}"
            theirs.write(f"{stamp} {action}({agent},{','.join(arguments)})")
        theirs.write("\n")
    (folder / "spec.bdi").write_text(f"check {name}: {policy.formula}\n")
    (folder / "events.sig").write_text(policy.signature.replace(") ", ")\n") + "\n")
    (folder / "violations.mfotl").write_text(policy.violations + "\n")
