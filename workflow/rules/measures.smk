from functools import partial

from voxlens.measures.analysis import MeasureAnalysis
from voxlens.measures.steps import MeasureSubject, SecondLevel

# These rules serve every analysis that is defined by its effect and its null.
measures = {
    f"{section}.{name}": each
    for section in study.analyses
    for name, each in study.planned(section).items()
    if isinstance(each, MeasureAnalysis)
}
for key, suffix in rule_suffixes(measures).items():
    measure = measures[key]
    section, analysis = measure.section, measure.name
    in_regions, over_regions = engine.jobs(MeasureSubject.plan, measure), engine.jobs(SecondLevel.plan, measure)
    in_maps = engine.jobs(partial(MeasureSubject.plan, is_map=True), measure)
    over_maps = engine.jobs(partial(SecondLevel.plan, is_map=True), measure)

    # Draw one subject's effect and null in each region.
    rule:
        name:
            f"measure_regions_{suffix}"
        input:
            in_regions.inputs,
        output:
            drawn=measure.drawn("{unit}", is_map=False),
        log:
            layout.log(f"measure_regions/{section}/{analysis}/{{unit}}"),
        group:
            in_regions.group
        conda:
            "../../envs/analysis.yaml"
        threads: 1
        resources:
            mem_mb=in_regions.memory,
            runtime=in_regions.runtime,
        run:
            engine.run(locals())

    # Do so in every searchlight, and test the subject's map.
    rule:
        name:
            f"measure_searchlights_{suffix}"
        input:
            in_maps.inputs,
        output:
            drawn=measure.drawn("{unit}", is_map=True),
            maps=map_files(*measure.maps("{unit}").values()),
        log:
            layout.log(f"measure_searchlights/{section}/{analysis}/{{unit}}"),
        group:
            in_maps.group
        conda:
            "../../envs/analysis.yaml"
        threads: in_maps.threads(4)
        resources:
            mem_mb=in_maps.memory,
            runtime=in_maps.runtime,
        run:
            engine.run(locals())

    # Test the subjects and the group in each region.
    rule:
        name:
            f"group_regions_{suffix}"
        input:
            over_regions.inputs,
        output:
            tables=[measure.table("scores"), measure.table("group")],
        log:
            layout.log(f"group_regions/{section}/{analysis}"),
        conda:
            "../../envs/analysis.yaml"
        threads: 1
        resources:
            mem_mb=over_regions.memory,
            runtime=over_regions.runtime,
        run:
            engine.run(locals())

    # Average the subjects' maps, and test the group's.
    rule:
        name:
            f"group_searchlights_{suffix}"
        input:
            over_maps.inputs,
        output:
            maps=map_files(*measure.maps("group").values()),
        log:
            layout.log(f"group_searchlights/{section}/{analysis}"),
        conda:
            "../../envs/analysis.yaml"
        threads: 2
        resources:
            mem_mb=over_maps.memory,
            runtime=over_maps.runtime,
        run:
            engine.run(locals())
