// `npm run bench [-- CASE…]`. docs/benchmarks.md describes the cases.
import { cpus, loadavg } from 'node:os';
import { run } from '../test/support/sandbox.ts';
import { adrIndex } from './cases/adr-index.ts';
import { agent } from './cases/agent.ts';
import { audit } from './cases/audit.ts';
import { checks } from './cases/checks.ts';
import { commit, largeCommit } from './cases/commit.ts';
import { dependencies } from './cases/dependencies.ts';
import { growth } from './cases/growth.ts';
import { once } from './cases/once.ts';
import { output } from './cases/output.ts';
import { blockedPush, definitions, push } from './cases/push.ts';
import { reports } from './cases/reports.ts';
import { size } from './cases/size.ts';
import { task } from './cases/task.ts';
import { type Figure, fails, formatFigure } from './figure.ts';

const CASES: Record<string, () => Figure[] | Promise<Figure[]>> = {
  task,
  commit,
  'large-commit': largeCommit,
  checks,
  reports,
  dependencies,
  push,
  definitions,
  'blocked-push': blockedPush,
  agent,
  'adr-index': adrIndex,
  once,
  size,
  output,
  growth,
  audit,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CASES);
const unknown = names.filter((name) => !Object.hasOwn(CASES, name));
if (unknown.length > 0) {
  console.error(`No such case: ${unknown.join(', ')}\nThe cases: ${Object.keys(CASES).join(', ')}`);
  process.exit(2);
}

console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}, ${run('git', ['version']).stdout.trim()}`);
const failed: string[] = [];
for (const name of names) {
  console.log(`\n${name} (load average ${loadavg()[0].toFixed(1)})`);
  const started = performance.now();
  try {
    const figures = await CASES[name]();
    console.log(figures.map(formatFigure).join('\n'));
    if (figures.some(fails)) failed.push(name);
  } catch (error) {
    // The other cases still give their figures.
    console.error(error);
    failed.push(name);
  }
  console.log(`  (${Math.round((performance.now() - started) / 1000)} s)`);
}
console.log(failed.length > 0 ? `\n✖ Failed: ${failed.join(', ')}` : '\n✔ Every must holds');
process.exitCode = failed.length > 0 ? 1 : 0;
