"""The `voxlens` command."""

import argparse
import os
import shutil
import sys
import zipfile
from pathlib import Path
from typing import NoReturn

from voxlens import ROOT, __version__
from voxlens.errors import InputError, in_prose
from voxlens.runner.command import DEFAULT_CONFIG, snakemake_command

STUDIES = {path.stem: path for path in sorted((ROOT / "resources/studies").glob("*.yaml"))} | {
    "demo": ROOT / "config.yaml"
}


def main() -> None:
    if sys.argv[1:2] == ["run"]:  # Before argparse, so that even --help reaches Snakemake.
        _run(sys.argv[2:])
    parser = argparse.ArgumentParser("voxlens", description="Category decoding and model comparison for task fMRI.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    init = commands.add_parser("init", help="write a study config to edit")
    init.add_argument("path", nargs="?", default=DEFAULT_CONFIG, type=Path)
    init.add_argument("--study", choices=STUDIES, default="nifti", help="the config to start from (default: nifti)")
    commands.add_parser("run", help=f"run {DEFAULT_CONFIG}, or else the demo; all arguments go to Snakemake")
    simulate = commands.add_parser("simulate", help="write a small simulated study, as fMRIPrep would leave it")
    simulate.add_argument("path", type=Path, help="a new folder")
    apply = commands.add_parser("apply", help="predict new scans' classes, or new stimuli's responses")
    apply.add_argument("saved", type=Path, help="the .npz file that `save: true` writes")
    apply.add_argument(
        "new",
        type=Path,
        help="for a decoder, betas in its space, in any format that a dataset takes, or a config that describes them; "
        "for an encoding model, a folder of images or a file of features",
    )
    apply.add_argument("path", type=Path, help="the table to write or, for an encoding model, the maps")
    apply.add_argument(
        "--features", action="append", default=[], metavar="NAME=TABLE", help="a further model's table of the stimuli"
    )
    apply.add_argument("--names", metavar="FILE", help="the stimuli of features that do not name them, one a line")
    apply.add_argument("--variable", metavar="NAME", help="the betas' array, in a file that holds several")
    apply.add_argument("--dataset", metavar="NAME", help="the dataset, in a config that has several")
    apply.add_argument("--subject", metavar="NAME", help="the subject, in a dataset that has several")
    arguments = parser.parse_args()
    written = [str(arguments.path)]
    try:
        if arguments.path.exists():
            raise InputError(f"{arguments.path} exists. Choose another name, or remove it.")
        if arguments.command == "init":
            arguments.path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(STUDIES[arguments.study], arguments.path)
        elif arguments.command == "simulate":
            from voxlens.demo.bids import write_study

            write_study(arguments.path)
        else:
            written = _apply(arguments)
    except (InputError, OSError) as error:
        sys.exit(f"voxlens: {error}")
    print(f"Wrote {in_prose(written)}.")


def _run(arguments: list[str]) -> NoReturn:
    """Check the config's YAML first, as Snakemake loads it before any of the workflow's code runs."""
    from voxlens.study.config_file import check_config_file

    command, parser = snakemake_command(arguments), argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", default=[], type=Path)
    try:
        for path in filter(Path.is_file, parser.parse_known_args(command)[0].configfile):
            check_config_file(path)
    except InputError as error:
        sys.exit(f"voxlens cannot start:\n  - {error}")
    os.execv(sys.executable, command)


def _apply(arguments: argparse.Namespace) -> list[str]:
    """Return the files that were written."""
    from voxlens.decoding.applying import write_classes
    from voxlens.encoding.new_stimuli import write_predictions
    from voxlens.encoding.saved import is_encoder

    saved, new, path = arguments.saved, arguments.new, arguments.path
    if not zipfile.is_zipfile(saved):
        raise InputError(f"{saved} is no saved model. First give the .npz file that `save: true` writes.")
    if malformed := [entry for entry in arguments.features if not all(entry.partition("="))]:
        raise InputError(f"--features {malformed[0]} lacks a name or a table. Write --features NAME=TABLE.")
    if is_encoder(saved):
        _refuse_options(arguments, ("variable", "dataset", "subject"), f"{saved} is no decoder")
        tables = dict(entry.partition("=")[::2] for entry in arguments.features)
        return write_predictions(saved, new, tables, path, arguments.names)
    _refuse_options(arguments, ("features", "names"), f"{saved} is no encoding model")
    write_classes(saved, new, path, arguments.variable, arguments.dataset, arguments.subject)
    return [str(path)]


def _refuse_options(arguments: argparse.Namespace, options: tuple[str, ...], cause: str) -> None:
    if given := [f"--{option}" for option in options if getattr(arguments, option)]:
        raise InputError(f"{cause}. Leave out {in_prose(given)}.")
