"""The paper's identities, as properties."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import norm

import backcheck as bc
from backcheck.guard import rule
from backcheck.guard.density import RatioDensity

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)
weights = arrays(float, st.tuples(st.just(8), st.integers(1, 6)), elements=st.floats(1e-6, 1))
within = weights.map(lambda weights: weights / weights.sum(axis=1, keepdims=True))
log_qs = arrays(float, 8, elements=st.floats(-2000, 0) | st.just(-np.inf))
mus = st.floats(0, 3)
biases = (
    st.builds(bc.bias.Affine, mus, mus)
    | st.builds(bc.bias.Constant, mus)
    | st.just(bc.bias.Monotonic(np.sqrt))
    | st.just(bc.bias.Function(lambda q: abs(q - 0.5)))
)


@quick
@given(within, log_qs, biases)
def test_the_open_probabilities_sum_to_one(within, log_q, bias):
    opened = rule.open_probabilities(within, bias.odds(log_q))
    assert np.all(opened >= 0)
    np.testing.assert_allclose(opened.sum(axis=1), 1)


@quick
@given(within, log_qs, st.floats(0, 1) | st.just(None))
def test_no_background_in_empty_space_is_exactly_chows_rule(within, log_q, theta):
    top = within.max(axis=1)
    theta = top[0] if theta is None else theta  # a row right on the threshold
    status = rule.status(top, bc.bias.Affine(0, theta).odds(log_q))
    assert status.tolist() == np.where(top < theta, "ambiguous", "accepted").tolist()


@quick
@given(within, log_qs, biases)
def test_a_row_is_rejected_where_the_background_is_the_largest(within, log_q, bias):
    odds = bias.odds(log_q)
    opened, status = rule.open_probabilities(within, odds), rule.status(within.max(axis=1), odds)
    lead = opened[:, -1] - opened[:, :-1].max(axis=1)
    assert np.all(np.where(status == "accepted", lead <= 0, lead >= 0))
    assert np.all(np.where(status == "unfamiliar", opened[:, -1] >= 0.5, opened[:, -1] <= 0.5))


@quick
@given(weights.filter(lambda joint: joint.shape[1] > 1))
def test_proposition_1_recovers_the_posterior_of_any_joint_distribution(joint):
    foreground = joint[:, :-1].sum(axis=1)
    opened = rule.open_probabilities(joint[:, :-1] / foreground[:, None], joint[:, -1] / foreground)
    np.testing.assert_allclose(opened, joint / joint.sum(axis=1, keepdims=True))


@quick
@given(st.floats(-3, 3), st.floats(0.2, 2), st.floats(0.01, 1))
def test_proposition_2_relative_density_and_density_give_each_other(mean, spread, prior):
    x = np.linspace(-20, 20, 2001)
    oddness = -(np.log(prior) + norm.logpdf(x, mean, spread))  # from p(x, foreground)
    q, density = np.exp(RatioDensity.of(oddness).log_q(oddness)), norm.pdf(x, mean, spread)
    np.testing.assert_allclose(q, density / density.max(), atol=1e-12)
    np.testing.assert_allclose(q / np.trapezoid(q, x), density, atol=1e-9)


@quick
@given(within, log_qs, mus)
def test_proposition_3_confidence_ignores_the_density(within, log_q, theta):
    opened = rule.open_probabilities(within, bc.bias.Affine(0, theta).odds(log_q))
    np.testing.assert_allclose(opened[:, :-1].sum(axis=1), 1 / (1 + theta))


@quick
@given(weights, st.floats(0.01, 3), st.floats(0.01, 3))
def test_one_check_per_class_shares_out_by_familiarity_factor(q, mu0, mu1):
    bias = bc.bias.Affine(mu0, mu1)
    r = q / bias(q)
    expected = np.column_stack([r, np.ones(len(r))]) / (1 + r.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(
        rule.open_probabilities(*rule.from_checks(np.log(q), bias.odds)), expected
    )


def test_the_nearest_class_is_known_even_where_every_density_underflows():
    within, odds = rule.from_checks(np.array([[-9000.0, -8000.0]]), bc.bias.Affine(1, 0).odds)
    assert within.tolist() == [[0, 1]]
    assert odds > 1e200


def test_a_monotonic_bias_is_checked():
    assert bc.bias.Monotonic(lambda q: 1 - q**2)(0.5) == 0.75
    with pytest.raises(bc.InputError, match="not monotonic"):
        bc.bias.Monotonic(lambda q: q * (1 - q))


def test_a_bias_may_be_written_for_one_number():
    assert bc.bias.Function(lambda q: 1 if q < 0.5 else 0)([0.2, 0.8]).tolist() == [1, 0]


@pytest.mark.parametrize(
    "make",
    [
        lambda: bc.bias.Affine(-0.1, 0.5),
        lambda: bc.bias.Constant(np.nan),
        lambda: bc.bias.Function(lambda q: q - 0.5),
    ],
)
def test_a_bias_must_be_a_density(make):
    with pytest.raises(bc.InputError, match="0 or more"):
        make()
