"""The papers' statements in order, then ours, and the function that checks them."""

from collections.abc import Iterable, Iterator, Sequence

from eigendecay.theory.checks import whole
from eigendecay.theory.claims.barlow import eq_2, eq_3, remark_a_1
from eigendecay.theory.claims.circumcentre import circumcentre
from eigendecay.theory.claims.curves import eq_17, eq_18
from eigendecay.theory.claims.flow import eq_6, eq_8, eq_10, eq_11, eq_13
from eigendecay.theory.claims.large_sample import eq_20, thm_a_2
from eigendecay.theory.claims.layers import cor_3_4, prop_3_3, prop_3_3_appendix
from eigendecay.theory.claims.leave_one_out import harmonic, left_out
from eigendecay.theory.claims.pmp import alg_1, prop_5_1
from eigendecay.theory.claims.power_laws import def_2_1, def_2_2, def_4_1
from eigendecay.theory.claims.probe import eq_1, eq_4, eq_16
from eigendecay.theory.claims.rates import cor_4_3, prop_4_2
from eigendecay.theory.claims.record import Claim, Report
from eigendecay.theory.claims.sphere import multiplicities, sphere
from eigendecay.theory.claims.whitening import prop_3_1

CLAIMS = (
    *(eq_1, def_2_1, def_2_2, eq_2, eq_3),
    *(prop_3_1, remark_a_1, eq_6, eq_8, eq_10, eq_11, eq_13, prop_3_3, prop_3_3_appendix, cor_3_4),
    *(def_4_1, eq_4, prop_4_2, cor_4_3, alg_1, prop_5_1),
    *(eq_16, eq_17, eq_18, eq_20, thm_a_2, circumcentre),
    *(sphere, multiplicities, left_out, harmonic),
)


def by_id(claims: Iterable[Claim]) -> dict[str, Claim]:
    """Each claim under each of its ids, in lower case."""
    return {name.lower(): claim for claim in claims for name in (claim.id, *claim.also)}


def find(ids: Iterable[str | Claim], among: Sequence[Claim] = CLAIMS) -> list[Claim]:
    """The claims with these ids, once each, or all of them if there are no ids."""
    known, found = by_id(among), {}
    for name in ids:
        if (claim := name if isinstance(name, Claim) else known.get(str(name).lower())) is None:
            raise ValueError(f"unknown statement {name!r}: choose from {', '.join(known)}")
        found[id(claim)] = claim
    return list(found.values() or among)


def verify(*ids: str | Claim, examples: int = 100, seed: int = 0) -> Iterator[Report]:
    """Check the statements with these ids, or all, and yield a report as each is finished.

    Ids are such as ``"prop-3.1"`` and ``"eq-17"``, and your own `Claim` may stand for one. Each
    property is tried on ``examples`` random cases, and a ``seed`` repeats them within one
    installation.

    >>> [report.verdict for report in verify("eq-2", "eq-3", examples=5)]
    ['true', 'false']
    """
    examples = whole("examples", examples, 1)
    return (claim.verify(examples, seed) for claim in find(ids))
