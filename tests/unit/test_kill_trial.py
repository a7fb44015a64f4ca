"""The arithmetic by which benchmarks/kill_trial.py plans its kills and finds redone work."""

import signal

from kill_trial import plan, redone


def test_steps_after_the_checkpoint_count_as_redone():
    sightings = [(0.0, 0), (2.0, 1), (4.0, 2), (7.0, 3), (9.0, 3)]
    assert [redone(sightings, start) for start in (0, 2, 3, 4)] == [
        (3, 7.0),
        (1, 3.0),
        (0, 0.0),
        (0, 0.0),
    ]


def test_each_phase_with_work_is_killed_in_its_turn():
    seconds = {"start": 20, "prepare": 0.1, "search_sa": 60, "delivery": 30}
    blows = plan(seconds, 20)
    assert list(dict.fromkeys(phase for phase, _, _ in blows)) == ["start", "search_sa", "delivery"]
    assert sum(number == signal.SIGKILL for _, _, number in blows) == 20
    assert all(0 < delay < seconds[phase] for phase, delay, _ in blows)
