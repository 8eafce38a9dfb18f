import { join } from 'node:path';
import { copyPackage, packPackage } from '../../src/install/package/files.ts';
import { assertPassed } from '../support/assert.ts';
import { json, runInstaller } from '../support/install.ts';
import { plainRepo, STARTING_FILES, TestRepo } from '../support/repo.ts';
import { type Files, projectRoot, tempFolder } from '../support/sandbox.ts';
import type { Request } from './forges.ts';

/** A project on a forge, and an author on the branch `adopt` who has installed the gates with both jobs. */
export function adopting(files: Files, flags: string[], target = 'main') {
  const repo = plainRepo({ ...STARTING_FILES, ...files }, `--initial-branch=${target}`);
  const project = bareCopy(repo);
  repo.git('remote', 'add', 'origin', project.root);
  repo.git('fetch', 'origin');
  repo.git('switch', '--create', 'adopt');
  assertPassed(runInstaller(repo, ['--ci', 'github,gitlab', '--target', target, ...flags]));
  repo.commit({}, 'Install the gates', '--no-verify');

  /** Pushes the present branch with no hook run, and opens a request for it. */
  const request = (source = project): Request => {
    repo.git('push', '--no-verify', '--force', source.root, 'HEAD');
    return { project, target, source, branch: repo.git('branch', '--show-current') };
  };
  /** Merges the present branch, and starts the next. */
  const merge = (next: string) => {
    repo.git('push', '--no-verify', 'origin', `HEAD:refs/heads/${target}`);
    repo.git('switch', '--create', next);
  };
  return { repo, project, request, merge };
}

export function bareCopy(repo: TestRepo) {
  const root = join(tempFolder('owner'), 'shop.git');
  repo.git('clone', '--template=', '--bare', '.', root);
  return new TestRepo(root);
}

/** A package of this version whose verifier lets everything through. */
export function lenientPackage(version: string) {
  const folder = new TestRepo(tempFolder('lenient'));
  copyPackage(projectRoot, folder.root);
  folder.write({ 'bin/gates.js': '', 'package.json': json({ ...JSON.parse(folder.read('package.json')), version }) });
  return packPackage(folder.root).content;
}
