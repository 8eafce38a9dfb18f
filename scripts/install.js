// Installs the gates from this clone into the repository that you are in. Takes the flags of `install-gates`.
// It builds in a temporary folder, so that neither an old dist/ nor your project's npm settings play a part.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const SOURCES = [
  'bin',
  'scripts',
  'src',
  'templates',
  '.npmrc',
  'LICENSE',
  'package.json',
  'package-lock.json',
  'tsconfig.json',
];

const clone = fileURLToPath(new URL('..', import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'install-gates-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
// Ctrl-C stops the step that is running, and this then ends as after a failure.
process.on('SIGINT', () => {});

function step(title, command) {
  console.error(title);
  const { status } = spawnSync(command, { cwd: folder, shell: true, stdio: ['ignore', 2, 2] });
  if (status === 0) return;
  console.error(`✖ Nothing was installed, because this failed: ${command}`);
  process.exit(2);
}

for (const path of SOURCES) cpSync(join(clone, path), join(folder, path), { recursive: true });
step(
  '[1/3] Fetching the build tools …',
  'npm ci --include=dev --include=optional --ignore-scripts --no-audit --no-fund --loglevel=error',
);
step('[2/3] Building install-gates …', 'node scripts/build.js');
console.error('[3/3] Installing …');
const installer = join(folder, 'bin/install-gates.js');
process.exitCode = spawnSync(process.execPath, [installer, ...process.argv.slice(2)], { stdio: 'inherit' }).status ?? 2;
