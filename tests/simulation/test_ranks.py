import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import driftlab as dl

LEVEL = {"n": 60, "topic": 20, "rank": 8, "ones": 40, "last_rank": 14}


def test_a_history_by_hand():
    # The founders bear 1 (rank 6), which bears 2 (rank 5) and 3 (rank 8); 2 bears 4 (rank 6), and 3 bears 5.
    history = dl.RankHistory(
        mu=3,
        rank=np.array([5, 6, 5, 8, 6, 6]),
        ones=np.array([9, 8, 10, 7, 6, 20]),
        parent=np.array([0, 0, 1, 1, 2, 3]),
        flips=np.array([0, 3, 4, 5, 6, 17]),
        removed=np.array([-1, 0, 0, 0, 2, 5]),
    )
    assert history.members(6).tolist() == [0, 1, 1, 2, 3, 3]
    assert history.round_with(1.5, 6) == 3
    assert [history.most_ones(rank) for rank in (5, 6, 7, 8)] == [10, 8, 8, 7]
    assert np.array(history.roots()).tolist() == [[0, 1, 0, 3, 4, 1], [0, 0, 2, 0, 0, 2]]
    with pytest.raises(ValueError, match="ends before 2 members have rank 8"):
        history.round_with(2, 8)


@given(st.integers(1, 12), st.sampled_from([0.5, 3]), st.integers(0, 99))
def test_a_history_replays_round_by_round(mu, c, seed):
    *_, history = dl.rank_histories(dl.MuPlusOneEA(mu, c), **LEVEL, runs=2, seed=seed)
    assert (history.rank[0], history.ones[0]) == (8, 40)
    alive, last_to_leave, counted = [0] * mu, {}, history.members(11)
    for t in range(1, history.rank.size):
        assert min(history.rank[alive]) <= 14
        assert history.parent[t] in alive
        alive.append(t)
        gone = history.removed[t]
        assert (history.rank[gone], history.ones[gone]) == min(
            (history.rank[x], history.ones[x]) for x in alive
        )
        alive.remove(gone)
        if gone != t:
            last_to_leave[history.rank[gone]] = history.ones[gone]
        assert counted[t] == sum(history.rank[alive] >= 11)
    assert min(history.rank[alive]) > 14
    assert {rank: history.most_ones(rank) for rank in last_to_leave if rank <= 14} == {
        rank: ones for rank, ones in last_to_leave.items() if rank <= 14
    }
    change = history.ones - history.ones[history.parent]
    assert (abs(change) <= history.flips).all() and not ((history.flips - change) % 2).any()


@pytest.mark.parametrize(
    ("change", "message"),
    [({"last_rank": 20}, "last_rank must be at most 19"), ({"ones": 49}, "ones must be at most 48")],
)
def test_an_impossible_level_is_refused_at_once(change, message):
    with pytest.raises(ValueError, match=message):
        dl.rank_histories(dl.MuPlusOneEA(3), **LEVEL | change, runs=1)
