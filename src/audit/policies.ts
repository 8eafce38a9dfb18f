import { addFindings, type Graph, type Node } from './graph.ts';
import { type History, readAll } from './history/history.ts';
import { POLICY_FILES, withFile } from './policy.ts';

/** Gives each commit the policy of its first parent, with its own changes to it. */
export async function tracePolicies(history: History, { nodes, boundary }: Graph): Promise<void> {
  const starts = [...boundary, ...nodes.filter(({ id }) => history.shallow.has(id))];
  const files = starts.flatMap((node) => POLICY_FILES.map((path) => ({ node, path })));
  const found = await history.read(files.map(({ node, path }) => `${node.tree}:${path}`));
  files.forEach(({ node, path }, index) => {
    if (found[index]) apply(node, path, found[index]);
  });

  const changesOf = (node: Node) => node.gateChanges.filter(({ path }) => POLICY_FILES.includes(path));
  const written = nodes.flatMap(changesOf).filter(({ kind }) => kind !== 'delete');
  const contents = await readAll(history, written);
  for (const node of nodes.toReversed()) {
    node.policy = node.parents[0]?.policy ?? node.policy;
    for (const change of changesOf(node)) apply(node, change.path, contents.get(change.newId));
    if (!node.policy.isInstalled && showsGates(node)) node.policy = { ...node.policy, isInstalled: true };
  }
}

function apply(node: Node, path: string, content: Buffer | undefined): void {
  const { policy, problem } = withFile(node.policy, path, content);
  node.policy = policy;
  if (problem) addFindings(node, [problem]);
}

function showsGates({ evidence, parents }: Node): boolean {
  return evidence.length > 0 || parents.some(({ policy }) => policy.isInstalled);
}
