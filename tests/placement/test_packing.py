"""The packing proof, against trying every order and choice of node."""

from functools import cache

from hypothesis import given
from hypothesis import strategies as st

from topoform.placement.packing import always_fits

AMOUNTS = st.tuples(st.integers(1, 4), st.integers(0, 3))


@given(
    st.lists(st.tuples(st.integers(1, 8), st.integers(1, 6)), min_size=1, max_size=4),
    st.lists(st.tuples(AMOUNTS, st.integers(1, 3)), min_size=1, max_size=3),
)
def test_what_the_proof_accepts_survives_every_order_and_choice_of_node(nodes, pods):
    @cache
    def never_stuck(rooms, left):
        for kind, ((request, _), number) in enumerate(zip(pods, left, strict=True)):
            places = [i for i, room in enumerate(rooms) if room[0] >= request[0] and room[1] >= request[1]]
            if number and not places:
                return False
            for i in places if number else ():
                after = (*rooms[:i], (rooms[i][0] - request[0], rooms[i][1] - request[1]), *rooms[i + 1 :])
                if not never_stuck(tuple(sorted(after)), (*left[:kind], number - 1, *left[kind + 1 :])):
                    return False
        return True

    kinds = frozenset(range(len(pods)))
    proved = always_fits(frozenset(((room, kinds), nodes.count(room)) for room in nodes), tuple(pods), kinds)
    true = never_stuck(tuple(nodes), tuple(number for _, number in pods))
    assert proved == true if len({request for request, _ in pods}) == 1 else proved <= true
