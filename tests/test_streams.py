import time

import jax
import pytest

from corrdim_jax import streams

TWO = jax.devices()[:1] * 2


def test_each_task_is_dealt_once():
    hands = streams.deal(range(1000), lambda device, tasks: list(tasks), TWO)
    assert sorted(hands[0] + hands[1]) == list(range(1000))


def test_an_error_stops_the_other_streams():
    done = []

    def work(device, tasks):
        for task in tasks:
            done.append(1 / (task - 3))
            time.sleep(0.01)

    with pytest.raises(ZeroDivisionError):
        streams.deal(range(1000), work, TWO)
    assert len(done) < 999


def test_long_work_shows_the_time_left(capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    streams.deal(range(30), lambda _, tasks: [time.sleep(0.1) for _ in tasks], TWO, "Counting")
    out, err = capsys.readouterr()
    assert not out and "Counting" in err and "left" in err
