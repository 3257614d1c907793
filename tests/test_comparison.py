import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats

import corrdim_jax as cd
from benchmarks.calibration import measure_seeds
from corrdim_jax.comparison import compare
from corrdim_jax.plots.groups import plot_groups

LOW, HIGH = [1, 2, 3, 4], [5, 7, 9, 11]


def group(values, texts="a", rows=1000, **changes):
    """Summaries of results. None stands for a bent curve of slope 2."""
    made_with = {"model": "gpt2", "revision": "abc", "eta": 0.5, "skip": 0, "tokens": rows}
    return [
        {
            "dimension": value,
            "slope": 2 if value is None else value,
            "points": rows // 2,
            "source": {"sha256": f"{texts}{i}", "rows": rows, "file": f"{texts}{i}.txt"},
            "settings": made_with | changes,
        }
        for i, value in enumerate(values)
    ]


def test_two_groups_by_hand():
    found = compare(group(HIGH), group(LOW, "b"))
    assert (found.paired, found.difference, found.varying, found.notes) == (False, 5.5, [], [])
    assert found.p_value == pytest.approx(2 / 70)  # The two most extreme of 8-choose-4 splits.
    assert found.effect_size == pytest.approx(5.5 / (25 / 6) ** 0.5 * 20 / 23)
    welch = stats.ttest_ind(HIGH, LOW, equal_var=False).confidence_interval()
    assert found.interval == pytest.approx(tuple(welch))


def test_the_same_texts_are_paired_in_any_order():
    before = np.arange(8.0) * 10
    after = before + np.linspace(1, 2, 8)
    found = compare(group(after, model="large", revision="def")[::-1], group(before))
    assert found.paired and found.varying == ["model"]
    assert found.p_value == pytest.approx(2 / 2**8)
    assert found.interval == pytest.approx(stats.ttest_rel(after, before).confidence_interval())
    assert compare(group(after, "b"), group(before)).p_value > 0.5


@settings(max_examples=8)
@given(st.integers(0, 2**32 - 1), st.integers(2, 12), st.integers(2, 12))
def test_order_does_not_matter_and_a_swap_changes_the_sign(seed, count, other_count):
    random = np.random.default_rng(seed)
    one, other = group(random.normal(size=count)), group(random.normal(size=other_count), "b")
    found, swapped = compare(one, other), compare(other, one)
    assert compare(one[::-1], other[::-1]).summary() == found.summary()
    assert (swapped.difference, swapped.effect_size) == (-found.difference, -found.effect_size)
    assert swapped.p_value == pytest.approx(found.p_value, abs=0.06)


def test_a_group_does_not_differ_from_itself():
    found = compare(group(LOW), group(LOW))
    assert (found.difference, found.interval, found.p_value) == (0, (0, 0), 1)
    assert json.loads(json.dumps(found.summary(), allow_nan=False))["effect_size"] is None
    assert "p cannot fall below 0.12" in str(found)


def test_texts_with_no_dimension_are_counted_and_can_be_kept():
    first, second = group([*HIGH, None, None]), group(LOW, "b")
    found = compare(first, second)
    assert (found.first.no_dimension, found.second.no_dimension, found.first.mean) == (2, 0, 8)
    assert "4 of 6 texts; 2 with no dimension" in str(found) and "quantity=slope" in found.notes[0]
    assert compare(first, second, "slope").first.mean == 6
    pairs = compare(group([None, 5, 7, 9]), group([1, 2, 3, None], shuffle="words"))
    assert (list(pairs.first.values), pairs.difference) in [([5, 7], 3.5), ([7, 5], 3.5)]


def test_a_text_counts_once():
    found = compare(group(HIGH, seed=1) + group([6, 8], seed=2), group(LOW, "b"))
    assert sorted(found.first.values) == [5.5, 7.5, 9, 11]
    assert "2 of the 6 results in first repeat a text" in found.notes[0]


def test_excerpts_of_one_file_are_units_unless_they_overlap():
    def excerpts(step):
        return [group([value], skip=i * step)[0] for i, value in enumerate(HIGH)]

    found = compare(excerpts(1000), group(LOW, "b"))
    assert found.difference == 5.5 and "4 excerpts of 1 text" in found.notes[0]
    with pytest.raises(cd.InputError, match=r"a0\.txt\) overlap.*skip=999"):
        compare(excerpts(999), group(LOW, "b"))


def test_groups_that_share_only_some_texts():
    mostly = compare(group([*HIGH, 100]), group(LOW, shuffle="words"))
    assert mostly.paired and mostly.difference == 5.5 and "no partner" in mostly.notes[0]
    few = compare(group(HIGH) + group([9], "c"), group(LOW, "b") + group([9], "c"))
    assert not few.paired and few.difference == 5.5 and "in both groups" in few.notes[0]


@pytest.mark.parametrize(
    ("changes", "varying", "varied", "is_confounded"),
    [
        (dict(model="/a/copy"), (), [], False),
        (dict(rows=1200, texts="b"), (), [], False),
        (dict(rows=5000), "tokens", [], False),
        (dict(shuffle="words", seed=3), (), ["shuffle"], False),
        (dict(random_weights=True, seed=3, texts="b"), (), ["random_weights"], True),
        (dict(eta=0.3), "eta", ["eta"], False),
        (dict(model="german", revision="def", texts="b"), ["model"], ["model"], True),
    ],
)
def test_what_may_differ(changes, varying, varied, is_confounded):
    found = compare(group(HIGH), group(LOW, **changes), varying=varying)
    assert (found.difference, found.varying) == (5.5, varied)
    assert ("any may be the cause" in str(found)) == is_confounded


@pytest.mark.parametrize(
    ("second", "options", "message"),
    [
        (group(LOW, "b", rows=1201), {}, "1,000 in first and 1,201 in second.*--tokens=1000"),
        (group(LOW, "b", rows=800), {}, "--tokens=800"),
        (group(LOW, eta=0.3), {}, "first has eta=0.5, and second has eta=0.3.*varying=eta"),
        (group(LOW, "b", revision="def"), {}, "revision abc.*revision def.*varying=model"),
        (group(LOW, revision="def", shuffle="words"), {}, "varying=model,shuffle"),
        (group(LOW, revision="def", eta=1), {"varying": "model"}, "eta=1"),
        (group(LOW, "b") + group([1], "c", eta=1), {}, "second mixes settings.*c0.txt has eta=1"),
        (group([None, None, 1], "b"), {}, "1 of the 3 texts.*quantity=slope"),
        (group(LOW, "b") + group(LOW, "b", 2000), {}, "b.\\.txt at two lengths.*--output"),
        (group([1], "b"), {}, "needs 2. Give more texts"),
        ([], {}, "second holds no results"),
        ("results/", {}, "is a str, not a group"),
        ([1.5, 2.5], {}, "result 0 is a float"),
        (group(LOW), {"varying": "modle"}, "varying='modle' is unknown.*model"),
        (group(LOW), {"quantity": "r2"}, "quantity='r2'"),
        (group(LOW), {"labels": "ab"}, "two names"),
        (group(LOW), {"seed": -1}, "seed=-1"),
    ],
)
def test_what_is_refused(second, options, message):
    with pytest.raises(cd.InputError, match=message):
        compare(group(HIGH), second, **options)


def of_lengths(values, lengths, texts):
    pairs = enumerate(zip(values, lengths, strict=True))
    return [group([value], f"{texts}{i}", rows)[0] for i, (value, rows) in pairs]


def test_the_tokens_that_a_refusal_names_make_the_groups_comparable():
    lengths = np.array([500, 1000, 3000, 4000])
    with pytest.raises(cd.InputError, match=r"2,000 in first.*--tokens=1000\."):
        compare(of_lengths(HIGH, lengths, "a"), group(LOW, "b", rows=9000))
    assert compare(of_lengths(HIGH, lengths.clip(0, 1000), "a"), group(LOW, "b")).difference == 5.5


def test_the_texts_that_have_a_dimension_need_like_lengths_too():
    first = of_lengths([None, None, None, 7, 8], [1000, 1000, 1000, 9000, 9000], "a")
    with pytest.raises(cd.InputError, match="with a dimension is 9,000 in first and 1,000"):
        compare(first, group(LOW, "b"))
    assert compare(first, group(LOW, "b"), "slope").first.median_length == 1000


def test_cross_counts_between_two_excerpts_can_be_compared():
    first, second = (group(*each, cross=True, skip=[0, 5000]) for each in [[HIGH], [LOW, "b"]])
    assert compare(first, second).difference == 5.5


def test_the_plots_show_every_value_and_keep_labels_as_text():
    found = compare(group([*HIGH, None]), group([*LOW, 5], shuffle="words"), labels=["$\\a$", "b"])
    ax = found.plot(Figure().subplots())
    ax.figure.draw_without_rendering()  # As mathematics, the label would not parse.
    assert ax.get_xticklabels()[0].get_text() == "$\\a$\n4 of 5 texts"
    pairs = {tuple(line.get_ydata()) for line in ax.lines if line.get_color() == "grey"}
    assert pairs == set(zip(HIGH, LOW, strict=True))

    groups = {"a": group(LOW), "bent": group([None]), "c": group(HIGH)}
    ax = plot_groups(groups, ax=Figure().subplots())
    assert sorted(ax.collections[0].get_offsets()[:, 1]) == LOW
    (bar,) = ax.containers[1].lines[2][0].get_segments()
    assert bar[:, 1] == pytest.approx(stats.ttest_1samp(HIGH, 0).confidence_interval())


@pytest.mark.slow
def test_random_splits_of_one_group_differ_one_time_in_twenty():
    results, random = measure_seeds("cube-2", points=500, seeds=12), np.random.default_rng(0)
    p_values = []
    for _ in range(600):
        order = [results[i] for i in random.permutation(12)]
        p_values.append(compare(order[:5], order[5:], "slope").p_value)
    assert 0.025 < np.mean(np.array(p_values) < 0.05) < 0.075


@pytest.mark.slow
def test_shuffled_excerpts_are_told_from_natural_ones(shared):
    model = cd.load_model("distilbert/distilgpt2")
    book = cd.read_text(shared / "texts" / "don-quixote.txt")
    excerpts = [book[start : start + 7000] for start in range(200_000, 800_000, 100_000)]
    natural, shuffled = (
        [cd.measure_text(text, model, stride=512, tokens=1500, **control) for text in excerpts]
        for control in ({}, {"shuffle": "words"})
    )
    found = compare(shuffled, natural)
    assert found.paired and found.varying == ["shuffle"]
    assert found.p_value < 0.05 and found.interval[0] > 0
