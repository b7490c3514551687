"""What the jobs of a model comparison ask for."""

from voxlens.costs import FLOPS_A_MINUTE, Cost, Size


def searchlight_cost(size: Size, tests: int = 0, draws: int = 0, is_spatial: bool = False) -> Cost:
    kept_maps = size.voxels if is_spatial else 0
    one_test = 4e-6 * draws * (size.pairs + kept_maps)
    data = min(5 * size.megabytes, 1500 + 2 * size.megabytes)  # Working copies are made of one subject at a time.
    memory = 1500 + data + max(one_test, min(tests * one_test, 1100)) + min(size.pairs / 40, 3000)
    flops = size.voxels * size.pairs * (1000 + 250 * size.runs + 2 * tests * draws) + 2000 * tests * draws * kept_maps
    return Cost(memory, 5 + flops / FLOPS_A_MINUTE)


def group_tests_cost(size: Size, tests: int, draws: int, is_spatial: bool) -> Cost:
    """Every subject's searchlight is measured again, and stays in memory."""
    summed = searchlight_cost(size, tests, 2 * draws if is_spatial else draws, is_spatial)
    each_person = searchlight_cost(size, tests, 100).minutes - 5
    return Cost(summed.megabytes + size.megabytes, summed.minutes + size.subjects * each_person)


def group_regions_cost(size: Size, people: int, tests: int, draws: int) -> Cost:
    """Allow for 400 regions, as the atlas is not read to plan a job."""
    if not people:
        return Cost()
    weights = 4e-6 * draws * size.pairs
    memory = 1000 + max(2 * weights, min(tests * weights, 1100)) + 8e-6 * 400 * size.pairs * people
    return Cost(memory, 5 + tests * (draws + 1000) * 4 * size.stimuli**3 / FLOPS_A_MINUTE)
