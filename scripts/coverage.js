// Runs the tests in a copy of the project whose source counts its branches, and reports them by folder.
// V8's own counters will not do: one file runs in several bundles, whose counts cannot be added up.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInstrumenter } from 'istanbul-lib-instrument';

const root = join(import.meta.dirname, '..');
const scratch = mkdtempSync(join(tmpdir(), 'gates-coverage-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
const [copy, counts] = [join(scratch, 'project'), join(scratch, 'counts')];

const SAVE_COUNTS = `globalThis.__saving ??= process.on('exit', () => {
  const taken = Object.values(globalThis.__coverage__).map(({ path, b }) => [path, b]);
  process.getBuiltinModule('fs').writeFileSync(${JSON.stringify(`${counts}/`)} + Math.random(), JSON.stringify(taken));
});\n`;

/** Copies the project, and gives each source file's branches. */
function instrumentCopy() {
  const instrumenter = createInstrumenter({ compact: false, esModules: true, parserPlugins: ['typescript'] });
  const listing = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: root });
  const branches = new Map();
  for (const path of listing.toString().split('\0').filter(Boolean)) {
    cpSync(join(root, path), join(copy, path));
    if (!/^src\/.*\.ts$/.test(path)) continue;
    writeFileSync(
      join(copy, path),
      SAVE_COUNTS + instrumenter.instrumentSync(readFileSync(join(root, path), 'utf8'), path),
    );
    branches.set(path, instrumenter.lastFileCoverage());
  }
  symlinkSync(join(root, 'node_modules'), join(copy, 'node_modules'));
  mkdirSync(counts);
  return branches;
}

function addCounts(branches) {
  for (const file of readdirSync(counts)) {
    const text = readFileSync(join(counts, file), 'utf8');
    // A process that a test kills, or whose disk it fills, leaves its file cut off.
    if (!text.endsWith('}]]')) continue;
    for (const [path, taken] of JSON.parse(text)) {
      const { b: sums } = branches.get(path);
      for (const id in taken) sums[id] = sums[id].map((sum, arm) => sum + taken[id][arm]);
    }
  }
}

function report(branches) {
  const arms = [...branches].flatMap(([path, { b, branchMap }]) =>
    Object.entries(b).flatMap(([id, sums]) =>
      sums.map((sum, arm) => {
        const { type, line, locations } = branchMap[id];
        return { path, isTaken: sum > 0, label: `${path}:${locations[arm].start.line ?? line} ${type} ${arm + 1}` };
      }),
    ),
  );
  console.log('\nBranch coverage');
  for (const folder of [...new Set(arms.map(({ path }) => path.match(/^src\/[^/]+\//)[0])), 'src/']) {
    const inside = arms.filter(({ path }) => path.startsWith(folder));
    const taken = inside.filter(({ isTaken }) => isTaken).length;
    console.log(`  ${folder.padEnd(16)}${((100 * taken) / inside.length).toFixed(1)}%  ${taken} of ${inside.length}`);
  }
  mkdirSync(join(root, 'coverage'), { recursive: true });
  const missed = arms.filter(({ isTaken }) => !isTaken).map(({ label }) => `${label}\n`);
  writeFileSync(join(root, 'coverage/missed.txt'), missed.join(''));
  console.log('The branches never taken are in coverage/missed.txt');
}

const branches = instrumentCopy();
const { status } = spawnSync('npm', ['test', '--', '--all', ...process.argv.slice(2)], { cwd: copy, stdio: 'inherit' });
addCounts(branches);
report(branches);
process.exitCode = status ?? 1;
