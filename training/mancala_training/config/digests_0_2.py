"""The digests of users' code that release 0.2 stored, to check its runs and sweeps against.

They cover only a definition and the other definitions in its file, and so missed most edits.
"""

import ast
import hashlib
import inspect
import symtable
import sys

from mancala_agents.user_code import loading


def of_source(target: str) -> str | None:
    made = loading.find(target)
    try:
        statements = ast.parse(inspect.getsource(sys.modules[made.__module__])).body
    except (AttributeError, KeyError, OSError, SyntaxError, TypeError):  # As in a notebook.
        return None
    names = {getattr(made, "__name__", target.rpartition(".")[2])}
    source = ""
    known = 0
    while known < len(names):  # Until the definitions so far bring in no new name.
        known = len(names)
        source = "\n".join(ast.unparse(each) for each in statements if _defined_by(each) & names)
        names |= _globals_in(symtable.symtable(source, target, "exec"))
    return hashlib.sha256(source.encode()).hexdigest() if source else None


def _defined_by(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target):
            return {node.id for node in ast.walk(target) if isinstance(node, ast.Name)}
    return set()


def _globals_in(scope: symtable.SymbolTable) -> set[str]:
    own = {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global()}
    return own.union(*map(_globals_in, scope.get_children()))
