// Runs each uvu file in its own process, several at once. Arguments are files or folders.
// With none it leaves out the long files; --long runs just those, and --all both.
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

// These need programs beyond Node, git, bash and ssh-keygen, so they run only by name.
const SEPARATE_SUITES = /^test[\\/](tools|nodegit)[\\/]/;
const FILE_TIMEOUT_MS = 20 * 60_000;

function testFiles(path) {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path, { recursive: true })
    .filter((file) => file.endsWith('.test.ts'))
    .map((file) => join(path, file));
}

function runFile(file) {
  const options = { env: { ...process.env, NO_COLOR: '1' }, timeout: FILE_TIMEOUT_MS, maxBuffer: 1 << 28 };
  return new Promise((resolve) => {
    execFile(process.execPath, ['--import', 'tsx', file], options, (error, stdout, stderr) => {
      const [, total = 0, passed = 0, skipped = 0] =
        /Total: +(\d+)\s+Passed: +(\d+)\s+Skipped: +(\d+)/.exec(stdout) ?? [];
      resolve({ crashed: Boolean(error), total: +total, passed: +passed, skipped: +skipped, output: stdout + stderr });
    }).stdin.end();
  });
}

// uvu itself exits 0 in all of these cases but the first.
function problemOf(file, { crashed, total, passed, skipped }) {
  if (crashed || passed < total) return 'failed';
  if (total === 0) return 'ran no test';
  if (skipped > 0) return 'skipped a test';
  return readFileSync(file, 'utf8').trimEnd().endsWith('test.run();') ? undefined : 'does not end with test.run();';
}

const options = { long: { type: 'boolean', default: false }, all: { type: 'boolean' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const isWanted = (file) =>
  !SEPARATE_SUITES.test(file) && (values.all || file.endsWith('.long.test.ts') === values.long);
const files = positionals.length > 0 ? positionals.flatMap(testFiles) : testFiles('test').filter(isWanted);
const queue = files.toSorted((a, b) => statSync(b).size - statSync(a).size);
let passed = 0;
let failed = 0;

async function work() {
  for (let file = queue.shift(); file; file = queue.shift()) {
    const started = Date.now();
    const result = await runFile(file);
    const problem = problemOf(file, result);
    passed += result.passed;
    if (problem) failed += Math.max(1, result.total - result.passed);
    const seconds = ((Date.now() - started) / 1000).toFixed(1);
    console.log(
      problem ? `FAIL ${file}: ${problem}\n${result.output}` : `ok   ${file} (${result.total}, ${seconds} s)`,
    );
  }
}

await Promise.all(Array.from({ length: Math.min(availableParallelism() + 1, 8) }, work));
console.log(`\n${passed} passed, ${failed} failed`);
process.exitCode = failed > 0 || passed === 0 ? 1 : 0;
