import jax
import numpy as np
import pytest

from corrdim_jax import InputError, grammar
from tests.grammar.enumeration import by_hand, tiny_grammar

HAND = by_hand(3, 703, ((1, 1, 0, 0, 0), (0, 1, 2, 2, 1), (0, 26, 702)), ((0,), (0,), (25,)))


def test_each_format_by_hand(tmp_path):
    for name in ("c.npy", "c.txt", "c.trees"):
        grammar.save_corpus(tmp_path / name, HAND)
    assert np.load(tmp_path / "c.npy").tolist() == [0, 26, 702, 703, 25, 703]
    assert (tmp_path / "c.txt").read_text() == "a aa aaa\nz\n"
    assert (tmp_path / "c.trees").read_text() == "(S0 (S1 (S2 a) (S2 aa)) (S1 aaa))\n(S0 z)\n"
    with pytest.raises(InputError, match="End its name in"):
        grammar.save_corpus(tmp_path / "c.csv", HAND)


def test_nltk_reads_the_derivations():
    nltk = pytest.importorskip("nltk")
    sentences = grammar.sample(jax.random.key(0), tiny_grammar(0), 200)
    trees = [nltk.Tree.fromstring(line) for line in grammar.bracketed_trees(sentences)]
    assert [" ".join(tree.leaves()) for tree in trees] == list(grammar.text_lines(sentences))
    nodes = [node for tree in trees for node in tree.subtrees()]
    assert [node.label() for node in nodes] == [f"S{label}" for label in sentences.labels]
    rules = [[int(x.label()[1:]) for x in (node, *node)] for node in nodes if len(node) == 2]
    assert sorted(rules) == sorted(sentences.rules().T.tolist())
