from voxlens.study.steps.simulate_images import SimulateImages
from voxlens.study.steps.simulate_nouns import SimulateNouns
from voxlens.study.steps.simulate_scenes import SimulateScenes

demo = study.setting.demo
simulating_images = engine.jobs(SimulateImages.plan, demo)
simulating_scenes = engine.jobs(SimulateScenes.plan, demo)
simulating_nouns = engine.jobs(SimulateNouns.plan, demo)


rule simulate_images:
    """Cut stimuli from photographs, and plant the regions that respond to them."""
    output:
        images=demo.images,
        features=demo.features,
        mask=demo.mask,
        atlas=demo.atlas,
        labels=demo.labels,
    log:
        layout.log("simulate_images"),
    localrule: True
    conda:
        "../../envs/vision.yaml"
    threads: 2
    resources:
        mem_mb=simulating_images.memory,
        runtime=simulating_images.runtime,
    run:
        engine.run(locals())


rule simulate_scenes:
    """Simulate one subject's betas for those stimuli."""
    input:
        simulating_scenes.inputs,
    output:
        betas=demo.betas(),
        trials=demo.trials(),
    log:
        layout.log("simulate_scenes/sub-{subject}"),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=simulating_scenes.memory,
        runtime=simulating_scenes.runtime,
    run:
        engine.run(locals())


rule simulate_nouns:
    """Simulate one subject's Mitchell file."""
    output:
        path=demo.nouns(),
    log:
        layout.log("simulate_nouns/sub-{subject}"),
    localrule: True
    conda:
        "../../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=simulating_nouns.memory,
        runtime=simulating_nouns.runtime,
    run:
        engine.run(locals())
