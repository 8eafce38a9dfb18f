import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { outerEnv, projectRoot, tempFolder } from '../support/sandbox.ts';

/** The node_modules folder that holds the real nodegit. */
export const nodegitModules = execFileSync(process.execPath, [join(projectRoot, 'scripts/build-nodegit.js')], {
  env: outerEnv,
  encoding: 'utf8',
})
  .trim()
  .split('\n')
  .at(-1);

export function installNodeGit(folder: string) {
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  symlinkSync(join(nodegitModules, 'nodegit'), join(folder, 'node_modules/nodegit'));
}

/** From now on every test repository finds nodegit in a folder above it. */
export const installNodeGitEverywhere = () => installNodeGit(dirname(tempFolder()));
