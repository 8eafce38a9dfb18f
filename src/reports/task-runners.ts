// Sorts the output of Turborepo and Nx into what ran now and what they replayed from their caches.

export interface TaskOutput {
  live: string;
  replayed: string;
}

/** They cache whatever exits 0, and would replay a run that earned no pass where no hook sees it. */
export const WITHOUT_TASK_CACHES = { TURBO_FORCE: 'true', NX_SKIP_NX_CACHE: 'true' };

/** Their keys leave out ignored files, so a run that had some must not be replayed for one that has none. */
export const withoutCacheWrites = (copy: string) => ({
  ...WITHOUT_TASK_CACHES,
  // No tool looks there, and it is emptied for each run.
  TURBO_CACHE_DIR: `${copy}/.git/info/turbo`,
  TURBO_REMOTE_CACHE_READ_ONLY: 'true',
});

/** Turborepo mixes the lines of its tasks, and starts each with `PACKAGE:TASK: `. */
const TURBO_LABEL = /^[@\w./-]+:[\w:.-]+:(?: |$)/;
/** Nx heads each task's lines, and so does Turborepo in GitHub Actions. */
const HEADING = /^(?=::group::|> nx run )/m;
const CACHE_HIT =
  /^(?:::group::.*\n)?cache hit\b|^(?:::group::.*)?> nx run .*\[(?:(?:local|remote) cache|existing outputs match the cache)/;

export function sortTaskOutput(output: string): TaskOutput {
  const tasks = byLabel(output).flatMap((text) => text.split(HEADING));
  return {
    live: tasks.filter((text) => !CACHE_HIT.test(text)).join(''),
    replayed: tasks.filter((text) => CACHE_HIT.test(text)).join(''),
  };
}

function byLabel(output: string): string[] {
  if (!/^\s*• Running /m.test(output)) return [output];
  const tasks = new Map<string, string>();
  for (const line of output.split('\n')) {
    const label = TURBO_LABEL.exec(line)?.[0] ?? '';
    const task = label.trim();
    tasks.set(task, `${tasks.get(task) ?? ''}${line.slice(label.length)}\n`);
  }
  return [...tasks.values()];
}
