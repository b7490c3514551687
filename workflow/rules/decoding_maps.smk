from voxlens.decoding.steps.group_accuracy import GroupAccuracy
from voxlens.decoding.steps.search_accuracy import SearchAccuracy

accuracy_maps = {name: each.maps for name, each in decodings.items() if each.maps}


# The maps are named after an analysis's directions and measure, so each analysis has rules of its own.
for analysis, suffix in rule_suffixes(accuracy_maps).items():
    maps = accuracy_maps[analysis]
    searching, grouping = engine.jobs(SearchAccuracy.plan, maps), engine.jobs(GroupAccuracy.plan, maps)

    # Decode in every searchlight, and again for every permutation of the labels.
    rule:
        name:
            f"search_accuracy_{suffix}"
        input:
            searching.inputs,
        output:
            maps=maps.paths(),
            facts=paths.searched("json", analysis),
            scores=paths.searched("npz", analysis),
        log:
            layout.log(f"search_accuracy/{analysis}/{{decoder}}/{{split}}/{{unit}}"),
        wildcard_constraints:
            decoder=one_of(maps.decoders),
            split=one_of(maps.design.splits),
        group:
            searching.group
        conda:
            "../../envs/analysis.yaml"
        threads: searching.threads(4)
        resources:
            mem_mb=searching.memory,
            runtime=searching.runtime,
        run:
            engine.run(locals())

    # Average the subjects' maps, and test the group's.
    rule:
        name:
            f"group_accuracy_{suffix}"
        input:
            grouping.inputs,
        output:
            maps=maps.paths("group"),
            facts=paths.searched("json", analysis, unit="group"),
        log:
            layout.log(f"group_accuracy/{analysis}/{{decoder}}/{{split}}"),
        wildcard_constraints:
            decoder=one_of(maps.decoders),
            split=one_of(maps.design.splits),
        conda:
            "../../envs/analysis.yaml"
        threads: 2
        resources:
            mem_mb=grouping.memory,
            runtime=grouping.runtime,
        run:
            engine.run(locals())
