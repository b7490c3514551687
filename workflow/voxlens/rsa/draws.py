"""Null draws as weights over stimulus pairs: a draw's statistic is its dot product with a brain RDM.

Every function returns float32 (draws, pairs), with the data as they are in the first row. Where there are fewer
distinct draws than asked for, it returns each once.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import squareform

from voxlens.rsa.design import Design, gower
from voxlens.seeds import derive_seed
from voxlens.stats.draws import block_members, shuffles, sign_flips
from voxlens.types import Array

_MOST_ENUMERATED = 100  # Stimuli. With more, any model has over a hundred distinct shuffles.


def tests_of(design: Design) -> dict[str, tuple[str, str]]:
    """Name the tests, each with its model and part. A lone model's unique part is its total, and needs no other."""
    parts = ["total", "unique"] if len(design.models) > 1 else ["total"]
    return {f"{model}_{part}": (model, part) for model in design.models for part in parts}


def null_weights(design: Design, model: str, part: str, draws: int, seed: int = 0) -> Array:
    """Return a test's draws. The first is of unit length, so its statistic is a correlation: `r` or `partial`."""
    weights = total_weights if part == "total" else unique_weights
    return weights(design, model, draws, np.random.default_rng(derive_seed(seed, model, part)))


def total_weights(design: Design, model: str, draws: int, rng: np.random.Generator) -> Array:
    """Test whether a model matters at all, by shuffling the stimuli that share their runs."""
    if not design.can_shuffle:
        return flip_weights(design.models[model], design.rivals_from_runs, design.contrasts, draws, rng, design.rank)
    weights = design.membership.within_blocks(design.regressor(design.models[model]))
    if (size := np.linalg.norm(weights)) < 1e-6:
        return np.zeros((1, len(weights)), np.float32)
    square = squareform((weights / size).astype(np.float32))
    orders = _distinct_orders(square, design.blocks, draws)
    orders = shuffles(design.blocks, draws, rng) if orders is None else orders
    shuffled = np.empty((len(orders), len(weights)), np.float32)
    for row, order in zip(shuffled, orders):
        row[:] = squareform(square[order][:, order], checks=False)
    return shuffled


def unique_weights(design: Design, model: str, draws: int, rng: np.random.Generator) -> Array:
    """Test whether a model matters beyond its rivals."""
    rivals = [rdm for name, rdm in design.models.items() if name != model] + design.rivals_from_runs
    return flip_weights(design.models[model], rivals, design.contrasts, draws, rng, design.rank)


def _distinct_orders(square: Array, blocks: Array, most: int) -> Array | None:
    """Return one order for each distinct shuffle of a model, or None if there are more than `most`.

    A category model has far fewer than there are orders. Two moves in each block lead to them all.
    """
    if len(blocks) > _MOST_ENUMERATED:
        return None
    levels = np.unique(square.round(5), return_inverse=True)[1].reshape(square.shape).astype(np.int16)
    orders, seen, moves = [np.arange(len(blocks))], {levels.tobytes()}, list(_moves(blocks))
    for order in orders:  # The list grows as it is read.
        for move in moves:
            moved = order[move]
            if (key := levels[moved][:, moved].tobytes()) not in seen:
                seen.add(key)
                orders.append(moved)
        if len(orders) > most:
            return None
    return np.array(orders)


def _moves(blocks: Array) -> Iterator[Array]:
    """Yield, for each block, the order that swaps its first two and the order that moves all on by one."""
    for block in block_members(blocks):
        for members in (block[:2], block):
            move = np.arange(len(blocks))
            move[members] = np.roll(members, 1)
            yield move


def flip_weights(
    target: Array, rivals: list[Array], contrasts: Array, draws: int, rng: np.random.Generator, rank: bool = False
) -> Array:
    """The spectral flip: change the signs of the rivals' eigenvectors, which leaves their structure as it is."""
    rivals = [rdm - min(rdm.min(), 0) for rdm in rivals]
    basis = _rival_basis(rivals, contrasts)
    kernel = basis.T @ gower(target) @ basis
    remainder = _remainder(kernel, basis, [basis.T @ form @ basis for rdm in rivals for form in _forms(rdm, rank)])
    np.fill_diagonal(remainder, 0)  # No flip changes the diagonal, so it carries no evidence.
    if (size := np.linalg.norm(remainder)) <= 1e-4 * np.linalg.norm(kernel):
        return np.zeros((1, len(target)), np.float32)

    # Flipping every sign changes nothing, so the first stays.
    signs = np.pad(sign_flips(len(kernel) - 1, draws, rng), ((0, 0), (1, 0)), constant_values=1)
    basis, remainder = basis.astype(np.float32), (-remainder / size).astype(np.float32)
    weights = np.empty((len(signs), len(target)), np.float32)
    upper = np.flatnonzero(~np.tri(len(basis), dtype=bool))
    for row, sign in zip(weights, signs):
        flipped = basis * sign
        row[:] = (flipped @ remainder @ flipped.T).take(upper)
    # A flip moves some weight onto the diagonal, which no RDM has. Left shorter, the draws would vary too little.
    lengths = np.sqrt(np.einsum("dp,dp->d", weights, weights))
    weights /= np.minimum(lengths, lengths[0]).clip(min=1e-12)[:, None]
    return weights


def _rival_basis(rivals: list[Array], contrasts: Array) -> Array:
    """Return the eigenvectors of the rivals' summed kernels, strong ones shrunk: (stimuli, directions)."""
    kernels = [contrasts.T @ gower(rdm) @ contrasts for rdm in rivals]
    values, vectors = np.linalg.eigh(sum((k / np.trace(k) for k in kernels), start=1e-12 * np.eye(contrasts.shape[1])))
    vectors = contrasts @ vectors
    # Among tied eigenvalues any rotation is as good, and rounding would choose one. A fixed draw chooses instead,
    # so that `partial` does not depend on the seed.
    probes = np.random.default_rng(0).normal(size=vectors.shape)
    for tied in np.split(np.arange(len(values)), np.flatnonzero(np.diff(values) > 1e-8 * values.max()) + 1):
        if len(tied) > 1:
            span = vectors[:, tied]
            vectors[:, tied] = span @ np.linalg.qr(span.T @ probes[:, tied])[0]
    values = values.clip(min=0)
    return vectors / np.sqrt(1 + values / values.mean())


def _forms(rdm: Array, rank: bool) -> list[Array]:
    """Return the shapes, (stimuli, stimuli), in which one rival can show in a brain RDM."""
    linear = gower(rdm)
    linear /= np.diag(linear).mean()
    # Correlation distance divides each stimulus by the size of its signal plus noise.
    scales = [1 / np.sqrt(np.diag(linear).clip(min=0) + noise) for noise in (0.25, 1)]
    forms = [linear, squareform(rdm) ** 2, *(linear * np.outer(scale, scale) for scale in scales)]
    if rank:
        from scipy.stats import rankdata

        forms.append(squareform(rankdata(rdm)))
    return forms


def _remainder(kernel: Array, basis: Array, forms: list[Array]) -> Array:
    """Regress each stimulus's own noise, and the rivals' forms, out of a kernel.

    A stimulus's noise is the outer product of its row of the basis, so the normal equations need no such matrices.
    """
    units = np.array([form.ravel() / np.linalg.norm(form) for form in forms]).reshape(len(forms), kernel.size)
    with_noise = np.array([np.sum(basis @ k.reshape(kernel.shape) * basis, axis=1) for k in [*units, kernel]])
    gram = np.block([[(basis @ basis.T) ** 2, with_noise[:-1].T], [with_noise[:-1], units @ units.T]])
    solution = np.linalg.pinv(gram, rcond=1e-12, hermitian=True) @ np.append(with_noise[-1], units @ kernel.ravel())
    noise, from_rivals = np.split(solution, [len(basis)])
    return kernel - (basis.T * noise) @ basis - (from_rivals @ units).reshape(kernel.shape)
