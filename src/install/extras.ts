// The optional parts of an install: agent hooks, the workflow pack and CI jobs.

import type { Config } from '../config/schema.ts';
import type { Repo } from '../git/repo.ts';
import type { Language } from '../lib/locale.ts';
import { confirm } from '../output/ask.ts';
import { type Agent, VENDORS } from '../vendors/index.ts';
import { agentEdits, agentRemovals, detectAgents, installedAgents } from './agents/index.ts';
import { type CiProvider, ciEdits, ciRemovals, installedCiProviders } from './ci/jobs.ts';
import type { Setting } from './config-file.ts';
import type { Step } from './edit.ts';
import type { Project } from './package/project.ts';
import { workflowAgents, workflowEdits, workflowRemovals } from './workflow.ts';

export interface ExtraOptions {
  agent?: Agent[];
  ci?: CiProvider[];
  reviewers?: string[];
  workflow?: boolean;
  lang?: Language;
  mayAsk: boolean;
}

const union = <Item>(...lists: (readonly Item[])[]) => [...new Set(lists.flat())];

/** The agents that this run adds hooks for. */
export async function chooseAgents(repo: Repo, { agent, mayAsk }: ExtraOptions): Promise<Agent[]> {
  return agent ?? (mayAsk ? offerAgents(repo) : []);
}

/** Offers `approval.prompt` when Claude Code's hooks are added. */
export async function offerPrompt(agents: readonly Agent[], existing: Config | undefined): Promise<Setting[]> {
  if (!agents.includes('claude') || existing?.approval.prompt || existing?.approval.signed) return [];
  const isWanted = await confirm("Count your yes at Claude Code's own prompt as an approval?", true);
  return isWanted ? [[['approval', 'prompt'], true]] : [];
}

/** The steps for the optional parts: those asked for now, and those already installed, which an upgrade updates. */
export function chooseExtras(repo: Repo, config: Config, project: Project | undefined, options: ExtraOptions): Step[] {
  const agents = union(installedAgents(repo), options.agent ?? []);
  const providers = union(options.reviewers ? installedCiProviders(repo) : [], options.ci ?? []);
  const withPack = union(workflowAgents(repo), options.workflow ? agents : []);
  return [
    () => agentEdits(repo, agents, config, options.lang),
    () => (options.workflow || withPack.length > 0 ? workflowEdits(repo, withPack) : []),
    () => ciEdits(repo, providers, config, project),
  ];
}

export function extraRemovals(repo: Repo): Step[] {
  return [() => workflowRemovals(repo), () => agentRemovals(repo), () => ciRemovals(repo)];
}

async function offerAgents(repo: Repo): Promise<Agent[]> {
  const accepted: Agent[] = [];
  for (const agent of detectAgents(repo)) {
    if (await confirm(`Add hooks and instructions for ${VENDORS[agent].name}?`, true)) accepted.push(agent);
  }
  return accepted;
}
