import type { PlanEntry } from './plan.ts';

/** The canonical sections of a plan. */
export function formatPlanList(
  entries: readonly Pick<PlanEntry, 'path' | 'kind' | 'reason'>[],
  forbidden: readonly string[],
): string {
  const lines = entries.map(
    ({ path, kind, reason }) => `- ${kind === 'any' ? '' : `${kind}: `}${path}${reason ? ` — ${reason}` : ''}\n`,
  );
  const list = `## Files to change\n\n${lines.join('')}`;
  return forbidden.length === 0
    ? list
    : `${list}\n## Files not to change\n\n${forbidden.map((path) => `- ${path}\n`).join('')}`;
}
