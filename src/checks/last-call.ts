// Tells whether a JavaScript test file had anything left to do when the code that it called ended the process.
import { resolve } from 'node:path';
import type { Node } from '@babel/types';
import { textOrEmpty } from '../lib/files.ts';
import type { Position } from '../reports/hooks/test-program.ts';
import { parseSource } from '../syntax/parse.ts';

/** `calls` are the file's own calls that were under way. With none, it was still at its imports. */
export function hadNothingLeft(root: string, file: string, calls: readonly Position[]): boolean {
  const parsed = parseSource(file, textOrEmpty(resolve(root, file)));
  if (parsed.language !== 'javascript') return false;
  const { program } = parsed.file;
  if (calls.length === 0) return program.body.length === 1;
  return calls.every((call) => isLast(pathTo(program, call)));
}

/** The nodes around a position, from the nearest function or the file inwards. */
function pathTo(program: Node, position: Position): Node[] {
  let path: Node[] = [];
  for (let node: Node | undefined = program; node; node = childrenOf(node).find((each) => holds(each, position))) {
    path = 'params' in node ? [node] : [...path, node];
  }
  return path;
}

function childrenOf(node: Node): Node[] {
  const values = Object.values(node).flat();
  return values.filter((value) => value?.type && value.loc);
}

function holds({ loc }: Node, [line, column]: Position): boolean {
  if (!loc) return false;
  const distanceTo = (edge: typeof loc.start) => line - edge.line || column - edge.column;
  return distanceTo(loc.start) >= 0 && distanceTo(loc.end) < 0;
}

/** Whether each node ends with the next, down to one call whose result nothing uses. */
function isLast(path: readonly Node[]): boolean {
  const call = path.findLastIndex(({ type }) => type === 'CallExpression');
  const end = call >= 0 ? call : path.findLastIndex(({ type }) => type === 'AwaitExpression');
  return end > 0 && path.slice(0, end).every((node, index) => endsWith(node, path[index + 1] as Node));
}

function endsWith(node: Node, child: Node): boolean {
  if (node.type === 'Program' || node.type === 'BlockStatement')
    return child === node.body.findLast(({ type }) => type !== 'FunctionDeclaration');
  if (node.type === 'IfStatement') return child !== node.test;
  return 'params' in node || ['ExpressionStatement', 'ReturnStatement', 'AwaitExpression'].includes(node.type);
}
