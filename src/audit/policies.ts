// Works out the config and the allowed signers that applied at each commit.

import { CONFIG_PATH, SIGNERS_PATH } from '../config/paths.ts';
import { interpretConfig } from '../config/read.ts';
import type { Config } from '../config/schema.ts';
import type { Change } from '../git/diff.ts';
import { plainText } from '../lib/text.ts';
import type { CommitNode, Graph } from './graph.ts';
import { type History, readNewContents } from './history/history.ts';

/** Commits that change neither file share one object. */
export interface Policy {
  /** Whether this commit or an ancestor has a config or a trailer. Removing the gates later excuses nothing. */
  isInstalled: boolean;
  /** The last valid config. */
  config?: Config;
  /** The names of its `commit` checks that have `onlyIfChanged`. */
  skippable?: string[];
  signers: string;
}

export const NO_POLICY: Policy = { isInstalled: false, signers: '' };
const POLICY_FILES = [CONFIG_PATH, SIGNERS_PATH];

/** Gives each commit the policy of its first parent, with its own changes to it. */
export async function tracePolicies(history: History, { nodes, boundary }: Graph): Promise<void> {
  const starts = [...boundary, ...nodes.filter(({ id, parents }) => parents.length === 0 && history.shallow.has(id))];
  const files = starts.flatMap((node) => POLICY_FILES.map((path) => ({ node, path })));
  const found = await history.read(files.map(({ node, path }) => `${node.tree}:${path}`));
  files.forEach(({ node, path }, index) => {
    if (found[index]) applyFile(node, path, found[index]);
  });

  const isPolicy = ({ path }: Change) => POLICY_FILES.includes(path);
  const written = nodes
    .filter(({ gateChanges }) => gateChanges.length > 0)
    .flatMap(({ gateChanges }) => gateChanges)
    .filter((each) => isPolicy(each) && each.kind !== 'delete');
  const contents = await readNewContents(history, written);
  for (const node of nodes.toReversed()) {
    node.policy = node.parents[0]?.policy ?? node.policy;
    for (const change of node.gateChanges)
      if (isPolicy(change)) applyFile(node, change.path, contents.get(change.newId));
    if (node.policy.isInstalled) continue;
    const showsGates = node.claims.evidence.length > 0 || node.parents.some(({ policy }) => policy.isInstalled);
    if (showsGates) node.policy = { ...node.policy, isInstalled: true };
  }
}

/** `content` is undefined where the commit deletes the file. */
function applyFile(node: CommitNode, path: string, content: Buffer | undefined): void {
  if (path === SIGNERS_PATH) {
    node.policy = { ...node.policy, signers: plainText(content) };
    return;
  }
  const { config, problem } = interpretConfig(content);
  node.policy = { ...node.policy, isInstalled: true };
  if (config) {
    const skippable = Object.entries(config.checks).filter(
      ([, check]) => check.onlyIfChanged && check.when === 'commit',
    );
    node.policy = { ...node.policy, config, skippable: skippable.map(([name]) => name) };
    return;
  }
  const message = problem?.message ?? `${path} was deleted`;
  node.findings = [...node.findings, { code: 'config/invalid', severity: 'block', message }];
}
