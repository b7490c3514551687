"""Write one model's RDM, as a table and for rsatoolbox."""

from adapter import Means, run
from voxlens.datasets.dataset import Dataset
from voxlens.files.matrices import write_rdm, write_rsatoolbox
from voxlens.files.names import Wanted
from voxlens.files.storage import save_json
from voxlens.models.category import overall_rdm
from voxlens.models.rdms import stored_rdm
from voxlens.study.tasks.rsa import ModelRDM


def main(task: ModelRDM, means: Means) -> None:
    wanted, error = Wanted(task.exclude, task.only), None
    if task.features:
        rdm, error = stored_rdm(task.features.path, task.features.distance, f"Model '{task.name}'", wanted)
    elif task.model:
        rdm = overall_rdm(
            task.model, [Dataset.load(path).only(task.conditions).trials for path in task.datasets], wanted
        )
    write_rdm(task.table, rdm)
    write_rsatoolbox(task.hdf5, [task.name], rdm.stimuli, rdm.pairs(rdm.stimuli)[None])
    save_json(task.facts, {"quantisation_error": error})


if __name__ == "__main__":
    run(ModelRDM, main)
