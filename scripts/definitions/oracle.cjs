// For each file named on stdin, prints one JSON line: its definitions as [name, code] pairs, by the TypeScript compiler.
// It needs TypeScript 5, whose parser is a library: give its folder in TYPESCRIPT.
const { readFileSync } = require('node:fs');
const ts = require(process.env.TYPESCRIPT);

function dump(node, skipped = []) {
  if (ts.isParenthesizedExpression(node)) return dump(node.expression);
  if (ts.isParenthesizedTypeNode(node)) return dump(node.type);
  if (node.kind === ts.SyntaxKind.SemicolonClassElement || ts.isEmptyStatement(node)) return '';
  const children = [];
  ts.forEachChild(node, (child) => void (skipped.includes(child) || children.push(dump(child))));
  const flags = ts.isVariableDeclarationList(node) ? node.flags & ts.NodeFlags.BlockScoped : '';
  return `${node.kind} ${node.text ?? node.operator ?? flags}(${children.join('')})`;
}

function* pairs(statements, owner) {
  const qualified = (name) => (owner ? `${owner}.${name}` : name);
  for (const node of statements) {
    const name = ts.isConstructorDeclaration(node)
      ? 'constructor'
      : node.name?.getText().replace(/^#|^\[|\]$|['"]/g, '');
    const members = ts.isClassDeclaration(node) ? node.members : ts.isModuleDeclaration(node) && node.body?.statements;
    if (ts.isImportDeclaration(node) || !dump(node)) continue;
    if (members) {
      yield [qualified(name), dump(node, [...members, node.body])];
      yield* pairs(members, qualified(name));
    } else if (ts.isVariableStatement(node)) {
      const all = node.declarationList.declarations;
      for (const each of all) yield [qualified(each.name.getText()), dump(node)];
    } else if (ts.isExportDeclaration(node)) {
      const from = node.moduleSpecifier?.text;
      for (const each of node.exportClause?.elements ?? [])
        yield [qualified(each.name.text), `${dump(each)} ${from} ${node.isTypeOnly}`];
    } else if (ts.isExportAssignment(node)) yield ['default', dump(node)];
    else yield [name ? qualified(name) : owner || 'top-level', dump(node)];
  }
}

for (const path of readFileSync(0, 'utf8').trim().split('\n')) {
  const file = ts.createSourceFile(path, readFileSync(path, 'utf8'), ts.ScriptTarget.Latest, true);
  console.log(JSON.stringify([...pairs(file.statements, '')]));
}
