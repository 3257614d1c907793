"""The order parameters of deep structure (Eq. 9 of the paper, and Eq. 11 of its supplement)."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from corrdim_jax.errors import InputError
from corrdim_jax.grammar.sentences import Sentences


class Order(NamedTuple):
    """Q₂ = Σ Q_abc², and the scalars of q₀ + δ_ab q_l + δ_ac q_r + δ_bc q_h + δ_ab δ_ac q_*.

    `q2` is unbiased. `plain_q2` squares the measured Q_abc, and is too high by about N⁴ over the
    number of rule uses. The scalars need three hidden symbols, and are NaN with fewer.
    """

    q2: float
    plain_q2: float
    q0: float
    q_left: float
    q_right: float
    q_siblings: float
    q_star: float


def _rule_uses(sentences: Sentences) -> np.ndarray:
    rules = sentences.rules()
    if rules.shape[1] < 2:
        raise InputError(
            f"{len(sentences):,} sentences use {rules.shape[1]} branching rules, and an order "
            "parameter needs 2. Draw more sentences."
        )
    return rules


def order_tensor(sentences: Sentences) -> Float[np.ndarray, "n n n"]:
    """Q_abc: the mean, over branches, of δ(head, a) (N² δ(left, b) δ(right, c) − 1)."""
    shape = (sentences.hidden,) * 3
    codes = np.ravel_multi_index(tuple(_rule_uses(sentences)), shape)
    shares = np.bincount(codes, minlength=sentences.hidden**3).reshape(shape) / len(codes)
    return sentences.hidden**2 * shares - shares.sum((1, 2), keepdims=True)


def _scalars(rules: np.ndarray, n: int) -> tuple[float, ...]:
    """From the means of Q_abc over the five classes of equal indices."""
    if n < 3:
        return (np.nan,) * 5
    head, left, right = rules
    classes = (head == left) + 2 * (head == right) + 4 * (left == right)
    shares = np.bincount(classes, minlength=8)[[0, 1, 2, 4, 7]] / len(head)
    members = n * np.array([(n - 1) * (n - 2), n - 1, n - 1, n - 1, 1])
    distinct, *pairs, equal = n**2 * shares / members - 1 / n
    extras = [pair - distinct for pair in pairs]
    return tuple(map(float, (distinct, *extras, equal - distinct - sum(extras))))


def order_parameters(sentences: Sentences) -> Order:
    """Q₂ and the five scalars, from the rules that the sentences use."""
    rules, n = _rule_uses(sentences), sentences.hidden
    uses = rules.shape[1]
    by_rule = np.unique(np.ravel_multi_index(tuple(rules), (n,) * 3), return_counts=True)[1]
    squares = n**4 * int(np.sum(by_rule**2)) - n**2 * int(np.sum(np.bincount(rules[0]) ** 2))
    # Leaving out each use's pairing with itself removes the bias.
    unbiased = (squares - (n**4 - n**2) * uses) / (uses * (uses - 1))
    return Order(unbiased, squares / uses**2, *_scalars(rules, n))
