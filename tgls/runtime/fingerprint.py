"""Hashes of source code that change only when the code could behave differently."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path

from tgls.runtime.files import file_digest

SOURCE_ROOT = Path(__file__).resolve().parents[2]
TABLES = ("*.toml", "*.txt")  # Word lists and rules count with the package that they lie in.
# They only check settings, whose values DVC follows. Counting them would retrain all for a new key.
SETTINGS_MODULES = ("tgls.config", "tgls.settings")


def code_fingerprint(modules: Iterable[str], root: Path = SOURCE_ROOT) -> str:
    """A hash of the modules, of all that they import from their own package, and of its tables.

    Nothing is imported: the source under `root` is parsed. Comments, docstrings and layout
    do not count.
    """
    digests: dict[str, str] = {}
    for module in modules:
        digests |= _reachable(module, root)
    folders = [root.joinpath(*name.split(".")) for name in digests]
    for table in (path for folder in folders for kind in TABLES for path in folder.glob(kind)):
        digests[table.relative_to(root).as_posix()] = file_digest(table)
    return _combined(digests)


def plugin_fingerprint(references: Iterable[str]) -> str:
    """Covers each module:object's module, and what it imports from its package or folder."""
    digests: dict[str, str] = {}
    for module in {reference.partition(":")[0] for reference in references}:
        spec = find_spec(module.partition(".")[0])
        places = spec and (spec.submodule_search_locations or [spec.origin or ""])
        for root in (Path(place).parent for place in places or () if place):
            if _source_file(module, root):
                # What lies beside an installed package is other people's libraries.
                siblings = not root.name.endswith("-packages")
                digests |= _reachable(module, root, siblings=siblings, lazy_fronts=True)
    return _combined(digests) if digests else ""


def _combined(digests: dict[str, str]) -> str:
    listing = "".join(f"{name} {digests[name]}\n" for name in sorted(digests))
    return hashlib.sha256(listing.encode()).hexdigest()[:16]


def _reachable(
    module: str,
    root: Path,
    *,
    siblings: bool = False,
    lazy_fronts: bool = False,
) -> dict[str, str]:
    """The digest of each module that importing and using `module` can run.

    The lazy imports of a package's `__init__` count only with `lazy_fronts`. Ours are the public
    front, and following them would tie all to all.
    """
    if _source_file(module, root) is None:
        raise ModuleNotFoundError(f"No module named {module!r} under {root}", name=module)
    top = module.partition(".")[0]
    digests: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        is_foreign = name.partition(".")[0] != top and not siblings
        if not name or name in digests or name in SETTINGS_MODULES or is_foreign:
            continue
        if path := _source_file(name, root):
            is_package = path.stem == "__init__"
            package = name if is_package else name.rpartition(".")[0]
            source, in_functions = path.read_bytes(), lazy_fronts or not is_package
            digests[name], imports = _summarise(source, name, package, in_functions)
            pending += [*imports, name.rpartition(".")[0]]
    return digests


def _source_file(module: str, root: Path) -> Path | None:
    """None where the last part names a function or a class, and no module."""
    stem = root.joinpath(*module.split("."))
    for path in (stem / "__init__.py", stem.with_suffix(".py")):
        # Some file systems ignore case, and would take the class `Rewriter` for rewriter.py.
        if path.is_file() and any(entry.stem == stem.name for entry in stem.parent.iterdir()):
            return path
    return None


@cache
def _summarise(
    source: bytes, module: str, package: str, in_functions: bool
) -> tuple[str, tuple[str, ...]]:
    tree = ast.parse(source, filename=module)
    digest = hashlib.sha256(_canonical(tree).encode()).hexdigest()
    return digest, tuple(_imports(tree, package, in_functions=in_functions))


def _imports(node: ast.AST, package: str, *, in_functions: bool) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        base = resolve_name("." * node.level + (node.module or ""), package)
        yield base
        yield from (f"{base}.{alias.name}" for alias in node.names)
    elif in_functions or not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        for child in _children_that_run(node):
            yield from _imports(child, package, in_functions=in_functions)


def _children_that_run(node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.If(test=ast.Name(id="TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING")):
            return list(node.orelse)
    return [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]


def _canonical(node: object) -> str:
    """Like `ast.dump`, less docstrings and what differs between releases of Python.

    New releases add fields, which stay empty for old syntax, and pad f-strings with empty parts.
    """
    match node:
        case ast.Expr(value=ast.Constant(value=str())):
            return ""
        case ast.Constant(value=value):
            return ascii(value)
        case ast.JoinedStr(values=parts):
            return f"f({''.join(text for text in map(_canonical, parts) if text != ascii(''))})"
        case ast.AST():
            fields = sorted(
                (key, value) for key, value in ast.iter_fields(node) if value not in (None, [])
            )
            body = ",".join(f"{key}={text}" for key, value in fields if (text := _canonical(value)))
            return f"{type(node).__name__}({body})"
        case list():
            return ";".join(filter(None, map(_canonical, node)))
    return ascii(node)
