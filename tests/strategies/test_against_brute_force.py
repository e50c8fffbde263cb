import itertools
import random

import pytest
from plain_games import COALITIONS, CONDITIONS, PlainGame, closure, game_text
from support import program

import intently
from intently.checker.engine import with_engine
from intently.logic.core import core
from intently.logic.resolve import read_formula


def random_game(seed):
    """One in which each initial state has a fair run, as the checker demands."""
    rng = random.Random(seed)
    while True:
        text, coalition = game_text(rng), rng.choice(COALITIONS)
        game = PlainGame(program(text), coalition)
        if game.live.issuperset(game.model.initial):
            return rng, text, game


def true_in(game, text):
    def work(semantics):
        formula = core(read_formula(text, game.program.vocabulary))
        states = semantics.value(semantics.base, formula) & semantics.base.graph.nodes
        return {game.model.names.index(game.program.name(state)) for state in semantics.space.states(states)}

    return with_engine(game.program, work)


@pytest.mark.parametrize("seed", range(50))
def test_can_is_true_where_some_strategy_wins(seed):
    rng, _, game = random_game(seed)
    left, right = rng.sample(CONDITIONS, 2)
    hold, targets = game.where(left), game.where(right)
    low = rng.choice([0, 0, 1, 2, 9])
    high = low + rng.randrange(4)
    expected = {
        f"F ({right})": game.until(game.live, targets, weak=False),
        f"G ({left})": game.until(hold, set(), weak=True),
        f"({left}) U ({right})": game.until(hold, targets, weak=False),
        f"({left}) W ({right})": game.until(hold, targets, weak=True),
        f"({right}) R ({left})": game.until(hold, hold & targets, weak=True),
        f"X ({left})": game.next(hold),
        f"!X ({left})": game.next(game.live - hold),
        f"F[{low},{high}] ({left})": game.window(hold, True, low, high),
        f"G[{low},{high}] ({left})": game.window(hold, False, low, high),
    }
    for aim, states in expected.items():
        can = true_in(game, f"Can({{{', '.join(game.coalition)}}}, {aim})")
        assert states is None or can == states, aim
        assert true_in(game, f"A ({aim})") <= can <= true_in(game, f"E ({aim})"), aim
        assert can <= true_in(game, f"Can({{a, b}}, {aim})"), aim


def strategy_of(game, found):
    """The moves that the rules allow."""
    allowed = {(rule.agent, rule.action): set() for rule in found.rules}
    for rule in found.rules:
        allowed[rule.agent, rule.action] |= game.where(rule.when)
    return {
        state: [
            move
            for move in game.moves[state]
            if all(
                not own[1] or state in allowed.get(own, ()) for own in zip(game.coalition, move, strict=True)
            )
        ]
        for state in game.live
    }


def random_task(seed, file):
    """Most random tasks are trivial, so two seeds in three go on to one that has to be worked for."""
    attempts = itertools.count()
    while True:
        rng, text, game = random_game(f"{seed} {next(attempts)}")
        file.write_text(text)
        achieve, maintain = rng.sample(CONDITIONS, 2)
        achieve, maintain = rng.choice(
            [(achieve, None), (achieve, None), (None, maintain), (achieve, maintain)]
        )
        within = rng.choice([None, None, None, 1, 3]) if achieve else None
        if seed % 3:
            kept = game.until(game.where(maintain or "true"), set(), weak=True) or set()
            won = game.until(kept, kept & game.where(achieve or "true"), weak=False) or set()
            is_done = not maintain and game.where(achieve).issuperset(game.model.initial)
            if is_done or not won.issuperset(game.model.initial):
                continue
        return game, achieve, maintain, within


@pytest.mark.parametrize("seed", range(75))
def test_an_agent_is_found_exactly_when_there_is_one(seed, tmp_path):
    game, achieve, maintain, within = random_task(seed, file := tmp_path / "game.bdi")
    task = game.where(achieve or "true"), game.where(maintain or "true"), within
    strategies = game.strategies(sorted(game.live))
    winners = [strategy for strategy in strategies or () if game.does(strategy, *task)]
    for observed_only in (False, True):
        found = intently.synthesize(
            file,
            game.coalition,
            achieve=achieve,
            maintain=maintain,
            within=within,
            observed_only=observed_only,
        )
        exists = any(not observed_only or game.is_observed(strategy) for strategy in winners)
        if not found:
            assert not exists, found
            assert found.verdict == "fails" or "needs a memory" in str(found), found
            continue
        strategy = strategy_of(game, found)
        assert game.does(strategy, *task), found
        reached = closure(game.following(strategy), game.model.initial)
        if "several rules" not in str(found):
            assert all(len(strategy[state]) == 1 for state in reached)
            assert game.is_observed(strategy) == (not found.unobserved)
        assert not (observed_only and found.unobserved)
        saved = PlainGame(program(found.program), game.coalition)
        assert {saved.model.names[s] for s in saved.live} == {game.model.names[s] for s in reached}
        assert intently.check_all(saved.program)["task"]
