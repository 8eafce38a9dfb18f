import type { Config } from '../config/schema.ts';
import type { Repo } from '../git/repo.ts';
import { confirm } from '../shell/ask.ts';
import { type Agent, agentEdits, agentRemovals, detectAgents, installedAgents } from './agents/index.ts';
import { VENDORS } from './agents/vendors.ts';
import type { Step } from './apply.ts';

export interface ExtraOptions {
  agent?: Agent[];
  mayAsk: boolean;
}

/** The optional parts: those asked for now, and those of an earlier install, which an upgrade renews. */
export async function chooseExtras(repo: Repo, config: Config, options: ExtraOptions): Promise<Step[]> {
  const asked = options.agent ?? (options.mayAsk ? await offerAgents(repo) : []);
  const agents = [...new Set([...installedAgents(repo), ...asked])];
  return [() => agentEdits(repo, agents, config)];
}

export function extraRemovals(repo: Repo): Step[] {
  return [() => agentRemovals(repo)];
}

async function offerAgents(repo: Repo): Promise<Agent[]> {
  const accepted: Agent[] = [];
  for (const agent of detectAgents(repo)) {
    if (await confirm(`Add hooks and instructions for ${VENDORS[agent].name}?`, true)) accepted.push(agent);
  }
  return accepted;
}
