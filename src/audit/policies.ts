import type { Change } from '../git/diff.ts';
import type { Graph } from './graph.ts';
import { type History, readAll } from './history/history.ts';
import { addFindings, type Node } from './node.ts';
import { POLICY_FILES, withFile } from './policy.ts';

/** Gives each commit the policy of its first parent, with its own changes to it. */
export async function tracePolicies(history: History, { nodes, boundary }: Graph): Promise<void> {
  const starts = [...boundary, ...nodes.filter(({ id, parents }) => parents.length === 0 && history.shallow.has(id))];
  const files = starts.flatMap((node) => POLICY_FILES.map((path) => ({ node, path })));
  const found = await history.read(files.map(({ node, path }) => `${node.tree}:${path}`));
  files.forEach(({ node, path }, index) => {
    if (found[index]) apply(node, path, found[index]);
  });

  const isPolicy = ({ path }: Change) => POLICY_FILES.includes(path);
  const changes = nodes
    .filter((node) => node.gateChanges.length > 0)
    .flatMap((node) => node.gateChanges.filter(isPolicy));
  const contents = await readAll(
    history,
    changes.filter(({ kind }) => kind !== 'delete'),
  );
  for (const node of nodes.toReversed()) {
    node.policy = node.parents[0]?.policy ?? node.policy;
    for (const change of node.gateChanges) if (isPolicy(change)) apply(node, change.path, contents.get(change.newId));
    if (!node.policy.isInstalled && showsGates(node)) node.policy = { ...node.policy, isInstalled: true };
  }
}

function apply(node: Node, path: string, content: Buffer | undefined): void {
  const { policy, problem } = withFile(node.policy, path, content);
  node.policy = policy;
  if (problem) addFindings(node, [problem]);
}

function showsGates({ claims, parents }: Node): boolean {
  return claims.evidence.length > 0 || parents.some(({ policy }) => policy.isInstalled);
}
