// Builds the real nodegit from source, once for each Node major, into a cache outside the checkout.
import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, homedir } from 'node:os';
import { join } from 'node:path';

const VERSION = '0.28.0-alpha.36';
const cache = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
const folder = join(cache, 'install-gates', `nodegit-${VERSION}-node${Number.parseInt(process.versions.node, 10)}`);
const modules = join(folder, 'node_modules');

const loads = () =>
  spawnSync(process.execPath, ['-e', 'require(process.argv[1])', join(modules, 'nodegit')]).status === 0;

function build() {
  console.log(`Building nodegit ${VERSION} in ${folder}; this takes 5 to 10 minutes on two cores.`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ private: true, allowScripts: { nodegit: true } }));
  spawnSync('npm', ['install', '--prefix', folder, `nodegit@${VERSION}`], {
    cwd: folder,
    env: { JOBS: String(availableParallelism()), ...process.env, npm_config_build_from_source: 'true' },
    stdio: 'inherit',
  });
}

if (!loads()) {
  build();
  if (!loads()) {
    console.error(
      'nodegit did not build. It needs a C++ compiler, make, Python and the Kerberos headers (libkrb5-dev).',
    );
    process.exit(1);
  }
}
console.log(modules);
