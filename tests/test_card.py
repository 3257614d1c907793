import dataclasses
from xml.etree import ElementTree

import numpy as np

import corrdim_jax as cd


def text_and_tags(result):
    card = ElementTree.fromstring(result._repr_html_())
    return " ".join(card.itertext()), {element.tag for element in card.iter()}


def test_the_card_gives_the_numbers_and_keeps_a_users_text_as_text():
    result = cd.fit(cd.correlation_integral(np.random.default_rng(0).random(500), "euclidean"))
    odd = '<i a="b">Tom & Co</i>'
    named = dict(settings={"model": odd}, source={"file": odd}, notes=[odd])
    text, tags = text_and_tags(dataclasses.replace(result, **named))
    assert "ν = {} 95% interval {} to {}".format(*result.rounded()) in text
    assert "500 points" in text and text.count(odd) == 3 and "i" not in tags


def test_a_bent_curve_gives_its_reason_and_no_dimension():
    result = cd.measure(np.eye(300), eta=None)
    text, _ = text_and_tags(result)
    assert "No dimension" in text and result.reason in text and "ν =" not in text
