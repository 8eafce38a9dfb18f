// The time by which the Stop hook must answer. An agent kills a hook at its limit, and then stops as if all were well.
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import type { Repo } from '../git/repo.ts';
import { textOrEmpty } from '../lib/files.ts';
import { HOOK_COMMAND_MARK } from '../vendors/hook-command.ts';
import { VENDORS } from '../vendors/index.ts';
import type { Vendor } from '../vendors/vendor.ts';

/** The shortest of the agents' defaults, for an entry of ours from which the limit was removed. */
const DEFAULT_SECONDS = 30;
/** Where the hook is not in the repository's settings. */
const UNKNOWN_SECONDS = 600;
const MAX_SECONDS = 86_400;
/** For starting the hook, and for writing its answer. */
const MARGIN_SECONDS = 20;

/** The limit is read from the settings, since a check's `timeout` may have grown since they were written. */
export function stopDeadline(repo: Repo): number {
  const limits = Object.values(VENDORS).map((vendor) => installedSeconds(repo, vendor));
  const known = limits.filter((limit) => limit !== undefined);
  const seconds = known.length > 0 ? Math.min(...known, MAX_SECONDS) : UNKNOWN_SECONDS;
  const started = Date.now() - process.uptime() * 1000;
  return started + 1000 * Math.max(seconds - MARGIN_SECONDS, seconds / 2);
}

function installedSeconds(repo: Repo, vendor: Vendor): number | undefined {
  const text = textOrEmpty(join(repo.root, vendor.settings));
  const installed = stopEntryIn(parse(text));
  if (!installed) return undefined;
  // Each agent has its own name and unit for the limit.
  const oneSecond = stopEntryIn(vendor.hooks({ quick: 0, stop: 1 })) ?? {};
  const [field = '', unit] = Object.entries(oneSecond).find(([, value]) => typeof value === 'number') ?? [];
  const seconds = Number(installed[field]) / Number(unit);
  return seconds > 0 ? seconds : DEFAULT_SECONDS;
}

function stopEntryIn(settings: unknown): Record<string, unknown> | undefined {
  if (typeof settings !== 'object' || settings === null) return undefined;
  const values = Object.values(settings);
  const isStopCommand = (value: unknown) =>
    typeof value === 'string' && HOOK_COMMAND_MARK.test(value) && value.includes(' agent stop ');
  return values.some(isStopCommand) ? { ...settings } : values.map(stopEntryIn).find(Boolean);
}
