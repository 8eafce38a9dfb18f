# For each file named on stdin, prints one JSON line: its definitions as [name, code] pairs, by Python's own parser.
import ast, json, sys

class NoDocs(ast.NodeTransformer):
    def visit_Expr(self, node):
        return None if isinstance(node.value, ast.Constant) and isinstance(node.value.value, str) else node
    def visit_Pass(self, node):
        return None

def is_import(node):
    if isinstance(node, ast.If) and "TYPE_CHECKING" in ast.dump(node.test):
        return all(map(is_import, node.body + node.orelse))
    return isinstance(node, (ast.Import, ast.ImportFrom))

def pairs(body, owner):
    qualified = lambda name: f"{owner}.{name}" if owner else name
    for node in body:
        targets = getattr(node, "targets", None) or [getattr(node, "target", None)]
        if is_import(node):
            continue
        if isinstance(node, ast.ClassDef):
            members, node.body = node.body, []
            yield qualified(node.name), ast.dump(node)
            yield from pairs(members, qualified(node.name))
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield qualified(node.name), ast.dump(node)
        elif isinstance(node, (ast.Assign, ast.AnnAssign, ast.AugAssign)) and all(isinstance(t, ast.Name) for t in targets):
            yield from ((qualified(target.id), ast.dump(node)) for target in targets)
        else:
            yield owner or "top-level", ast.dump(node)

for path in sys.stdin.read().split():
    print(json.dumps(list(pairs(NoDocs().visit(ast.parse(open(path).read())).body, ""))))
