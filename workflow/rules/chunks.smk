from voxlens.study.chunks import chunk_of

# A long map's own rule only joins what these jobs found. They run its step, each on a chunk of the centres.
for name, step, analyses in [
    ("search_accuracy", SearchAccuracy, accuracy_maps),
    ("map_effects", MapEffects, mapped),
    ("map_tests", MapTests, mapped),
    ("group_effects", GroupEffects, mapped),
    ("group_tests", MapTests, mapped),
    ("fit_encoding", FitEncoding, encodings),
]:
    dividing = engine.jobs(chunk_of(step.plan), analysis=analyses)

    rule:
        name:
            f"share_of_{name}"
        input:
            dividing.inputs,
        output:
            found=layout.chunk(name),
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
        run:
            engine.run(locals())
