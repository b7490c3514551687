from voxlens.study.decoding_maps import DecodingMaps
from voxlens.study.division import share_of
from voxlens.study.encoding import EncodingAnalysis
from voxlens.study.rsa_responses import ResponseComparison

# A long map's own rule only joins what these jobs found. They run its script, each on a share of the centres.
for name, plan, analyses, inputs in [
    ("search_accuracy", DecodingMaps.search, study.accuracy_maps, ["folds"]),
    ("map_effects", ResponseComparison.map_effects, study.maps, ["datasets", "models"]),
    ("map_tests", ResponseComparison.map_tests, study.maps, ["datasets", "models"]),
    ("group_effects", ResponseComparison.group_effects, study.maps, ["datasets", "effects"]),
    ("group_tests", ResponseComparison.group_tests, study.maps, ["datasets", "models"]),
    ("fit_encoding", EncodingAnalysis.fit, study.encoding, ["dataset", "models", "regions"]),
]:
    dividing = engine.jobs(share_of(plan), analysis=analyses)

    rule:
        name:
            f"share_of_{name}"
        input:
            **{each: dividing.input(each) for each in inputs},
        output:
            found=layout.share(name),
        log:
            layout.log(f"{name}_share/{{analysis}}/{{whole}}/{{number}}"),
        wildcard_constraints:
            number=r"\d+",
        conda:
            "../../envs/analysis.yaml"
        threads: dividing.threads(4)
        resources:
            mem_mb=dividing.memory,
            runtime=dividing.runtime,
        params:
            task=dividing.task,
            script=name,
        script:
            "../scripts/{params.script}.py"
