import numpy as np
import pytest

from elmwatch.errors import InputError
from elmwatch_trainer.optimisers import BINARY, CONTINUOUS, OPTIMISERS, minimise

# Off the origin, the centre and the diagonal, to which some of these optimisers drift.
SHIFT = np.array([0.83, 0.21, 0.64, 0.37])
PATTERN = np.random.default_rng(1).random(40) < 0.4


def sphere(position):
    return np.square(position - SHIFT).sum()


def rastrigin(position):
    x = 10 * (position - SHIFT)
    return (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum()


def wrong_bits(position):
    return ((position > 0.5) != PATTERN).sum()


def typical(name, function, dimensions):
    return np.median([minimise(name, function, dimensions, seed=s).fitness for s in range(5)])


@pytest.mark.parametrize("function", [sphere, rastrigin])
@pytest.mark.parametrize("name", sorted(CONTINUOUS.keys() - {"random"}))
def test_beats_random_search_on_a_shifted_function(name, function):
    assert typical(name, function, 4) < typical("random", function, 4)


@pytest.mark.parametrize("name", BINARY)
def test_binary_forms_beat_random_search_on_a_hidden_pattern(name):
    assert typical(name, wrong_bits, 40) < typical("random", wrong_bits, 40)


@pytest.mark.parametrize("name", OPTIMISERS)
def test_spends_exactly_its_budget_inside_the_box_and_returns_the_best_it_saw(name):
    seen = []

    def recorded(position):
        seen.append(position.copy())
        return sphere(position)

    result = minimise(name, recorded, 4, agents=7, iterations=12)
    assert len(seen) == 7 * 13
    assert np.min(seen) >= 0 and np.max(seen) <= 1
    assert result.fitness == sphere(result.position) == min(map(sphere, seen))
    assert result.curve.tolist() == [min(map(sphere, seen[: 7 * n])) for n in range(1, 14)]


@pytest.mark.parametrize("name", OPTIMISERS)
def test_the_seed_decides_the_search(name):
    first, again, other = (minimise(name, sphere, 4, iterations=5, seed=s) for s in (1, 1, 2))
    assert np.array_equal(first.position, again.position)
    assert not np.array_equal(first.curve, other.curve)


@pytest.mark.parametrize("name", OPTIMISERS)
def test_a_flat_function_in_one_dimension_leaves_the_start_as_the_best(name):
    with np.errstate(all="raise"):
        result = minimise(name, lambda position: 1.0, 1, agents=4, start=np.array([0.3]))
    assert result.position.tolist() == [0.3]


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(InputError, match=r"'pso' is not.*bloeo"):
        minimise("pso", sphere, 4)
