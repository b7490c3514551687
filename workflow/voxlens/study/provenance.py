"""Fingerprints that make Snakemake redo a job when its code or a user's file changes."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from voxlens import HOMES, PACKAGE
from voxlens.seeds import digest

# No function of these runs on volumes or arrays. So only the import of surface data depends on them, and through its
# fingerprint every job that follows.
SURFACE_CODE = frozenset(
    f"spaces/{name}.py"
    for names in (
        ("annot", "cifti", "geodesic", "grayordinates", "hemisphere_files"),
        ("surface", "surface_files", "surface_image", "surface_loading", "surface_maps"),
    )
    for name in names
)
_SAMPLED_AT = (0, 0.29, 0.47, 0.71)  # Shares of a file's length, chosen to miss the empty edges of its volumes.


@dataclass(frozen=True)
class Code:
    """What a file of Python does, without its comments, docstrings and layout."""

    hash: str
    imports: frozenset[str]  # Dotted names, each of a module or of something in one.


@cache
def code_hash(modules: tuple[str, ...], assets: str | None = None, with_surfaces: bool = False) -> str:
    """Hash a step's modules, and all of ours that those import in turn."""
    surface_code = {PACKAGE / name for name in SURFACE_CODE}
    waiting, seen = [file for name in modules for file in files_behind(name)], set()
    waiting += surface_code if with_surfaces else ()
    while waiting:
        path = waiting.pop()
        # A table of kinds changes no result: a job depends on the one entry that it uses, which is among `modules`.
        if path not in seen and path.name != "kinds.py" and (with_surfaces or path not in surface_code):
            seen.add(path)
            waiting += [file for name in code_of(path).imports for file in files_behind(name)]
    hashes = [code_of(path).hash for path in seen]
    if assets:
        hashes += [hashlib.sha256(path.read_bytes()).hexdigest() for path in (PACKAGE / assets).iterdir()]
    return digest(sorted(hashes))[:16]


@cache
def files_behind(name: str) -> tuple[Path, ...]:
    """Return our files that run when a dotted name is imported: its module's, and those of the packages above it."""
    first, *parts = name.split(".")
    if first != "voxlens":
        return ()
    if parts and parts[0] in HOMES:
        return files_behind(HOMES[parts[0]])
    places = [PACKAGE.joinpath(*parts[:depth]) for depth in range(1, len(parts) + 1)]
    files = tuple(
        file for place in places for file in (place / "__init__.py", place.with_suffix(".py")) if file.is_file()
    )
    # The package's own file holds the version, so only code that takes a name from it depends on it.
    return files or (PACKAGE / "__init__.py",)


@cache
def modules_imported_by(module: str) -> list[str]:
    """Name our modules that one imports itself, within its functions too."""
    files = (files_behind(name) for name in code_of(files_behind(module)[-1]).imports)
    paths = {each[-1].relative_to(PACKAGE.parent).with_suffix("") for each in files if each}
    return sorted(".".join(path.parts).removesuffix(".__init__") for path in paths)


@cache
def code_of(path: Path) -> Code:
    package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
    return read_code(path.read_bytes(), package)


def read_code(source: str | bytes, package: str = "", everything: bool = False) -> Code:
    """Parse a file of the given package. With `everything`, also count what never runs in a job."""
    tokens: list[str] = []
    imports: set[str] = set()

    def visit(value: object) -> None:
        if isinstance(value, list):
            tokens.append("[")
            for item in value:
                visit(item)
            tokens.append("]")
        elif not isinstance(value, ast.AST):
            tokens.append(repr(value))
        elif everything or not _changes_no_result(value):
            tokens.append(type(value).__name__)
            imports.update(imported(value, package))
            for field, part in ast.iter_fields(value):
                if part is not None and part != []:  # Each version of Python adds fields that old code leaves empty.
                    tokens.append(field)
                    visit(part)
            tokens.append(")")

    tree = ast.parse(source)
    visit(tree if everything else _without_idle_imports(tree))
    return Code(hashlib.sha256(" ".join(tokens).encode()).hexdigest(), frozenset(imports))


def _without_idle_imports(tree: ast.Module) -> ast.Module:
    """Drop the names that a module imports only for code which never runs in a job."""
    running, idle = set[str](), set[str]()
    waiting: list[tuple[ast.AST, bool]] = [(tree, False)]
    while waiting:
        node, is_idle = waiting.pop()
        is_idle = is_idle or _changes_no_result(node)
        if isinstance(node, ast.Name):
            (idle if is_idle else running).add(node.id)
        waiting += [(child, is_idle) for child in ast.iter_child_nodes(node)]
    for statement in list(tree.body):
        if isinstance(statement, ast.ImportFrom):
            statement.names = [alias for alias in statement.names if (alias.asname or alias.name) not in idle - running]
            if not statement.names:
                tree.body.remove(statement)
    return tree


def _changes_no_result(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Constant(value=str())):
            return True
        case ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=[]):
            return True
        case ast.FunctionDef(decorator_list=[*_, ast.Name(id="planning")]):
            return True
    return False


def imported(node: ast.AST, package: str) -> Iterator[str]:
    """Yield the dotted names that one node imports, in whichever form."""
    match node:
        case ast.Import(names=names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module=module, names=names, level=level):
            origin = resolve_name("." * level + (module or ""), package)
            yield from (f"{origin}.{alias.name}" for alias in names)
        case ast.Attribute(value=ast.Name(id="voxlens"), attr=name):
            yield f"voxlens.{name}"
        case ast.Call(
            func=ast.Name(id="import_module" | "__import__") | ast.Attribute(attr="import_module"),
            args=[ast.Constant(value=str(name)), *_],
        ):
            yield resolve_name(name, package)


def stamp(files: Iterable[str]) -> str:
    """Hash files' sizes, times and a few of their bytes. Snakemake alone would miss one replaced by an older one."""
    return digest([_stamp(Path(file)) for file in files if Path(file).is_file()])[:16]


def _stamp(path: Path) -> tuple[int, int, str]:
    """Unpacked from one archive, two subjects' images can have the same size and time."""
    stat, sampled = path.stat(), hashlib.sha256()
    with path.open("rb") as file:
        for fraction in _SAMPLED_AT:
            file.seek(int(fraction * stat.st_size))
            sampled.update(file.read(4096))
    return stat.st_size, stat.st_mtime_ns, sampled.hexdigest()
