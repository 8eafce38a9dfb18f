import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { writeIncludedFiles } from '../../src/install/wiring/pin.ts';
import { assertPassed } from './assert.ts';
import { type Files, projectRoot, type RunOptions, run, tempFolder, writeFiles } from './sandbox.ts';
import { armClone, installGates } from './wiring.ts';

export const gatesBin = join(projectRoot, 'bin/gates.js');

export class TestRepo {
  constructor(readonly root: string) {}

  path(path: string) {
    return join(this.root, path);
  }

  read(path: string) {
    return readFileSync(this.path(path), 'utf8');
  }

  has(path: string) {
    return existsSync(this.path(path));
  }

  write(files: Files) {
    writeFiles(this.root, files);
  }

  run(program: string, args: string[], options?: RunOptions) {
    return run(program, args, { cwd: this.root, ...options });
  }

  tryGit(...args: string[]) {
    return this.run('git', args);
  }

  /** Must succeed; gives the trimmed output. */
  git(...args: string[]) {
    return assertPassed(this.tryGit(...args)).stdout.trim();
  }

  gates(...args: string[]) {
    return this.gatesWith({}, ...args);
  }

  gatesWith(options: RunOptions, ...args: string[]) {
    return this.run(process.execPath, [gatesBin, ...args], options);
  }

  json(...args: string[]) {
    const result = this.gates(...args, '--json');
    if (!result.stdout) throw new Error(`no JSON was printed:\n${result.output}`);
    return JSON.parse(result.stdout);
  }

  /** Writes, stages everything and commits through the hooks. */
  tryCommit(files: Files, message = 'Change files', ...flags: string[]) {
    this.write(files);
    this.git('add', '-A');
    return this.tryGit('commit', '-m', message, ...flags);
  }

  commit(files: Files, message?: string, ...flags: string[]) {
    return assertPassed(this.tryCommit(files, message, ...flags));
  }

  /** Pushes the current branch, or what is given, to origin. */
  push(...args: string[]) {
    return this.tryGit('push', 'origin', ...(args.length > 0 ? args : ['HEAD']));
  }

  /** Writes plans/work.md with this file list and approves it. */
  approve(list: string, ...flags: string[]) {
    this.write({ 'plans/work.md': `# The work\n\n## Files to change\n${list}\n` });
    return assertPassed(this.gates('plan', 'approve', 'plans/work.md', '--yes', ...flags));
  }

  /** Replaces top-level keys of the working tree's config. */
  configure(config: object) {
    const merged = { ...JSON.parse(this.read('.gates/config.json')), ...config };
    this.write({ '.gates/config.json': `${JSON.stringify(merged, null, 2)}\n` });
  }

  /** Puts a commit on origin's current branch with no hook run, as a forge's merge button does. */
  land(files: Files, message = 'Land a change') {
    this.commit(files, message, '--no-verify', '--allow-empty');
    assertPassed(this.push('HEAD', '--no-verify'));
  }

  get origin() {
    return new TestRepo(join(this.root, this.git('remote', 'get-url', 'origin')));
  }

  /** A teammate's clone of origin, with the hooks armed. */
  clone(...flags: string[]) {
    const clone = new TestRepo(tempFolder('clone'));
    clone.git('clone', ...flags, pathToFileURL(this.origin.root).href, '.');
    armClone(clone);
    return clone;
  }
}

export const STARTING_FILES = {
  'README.md': '# Shop\n',
  'src/board.ts': 'board\n',
  'src/tax.ts': 'tax\n',
  'src/fmt.ts': 'fmt\n',
};

/** A repository with no hooks and no remote; with files, it has one commit. */
export function plainRepo(files?: Files, ...initFlags: string[]) {
  const repo = new TestRepo(tempFolder('repo'));
  repo.git('init', '--template=', ...initFlags);
  if (files) repo.commit(files, 'Start');
  return repo;
}

let template: string | undefined;

// Installing once and copying the folder keeps each test's set-up to a few milliseconds.
function gatedTemplate() {
  const folder = tempFolder('template');
  const repo = new TestRepo(join(folder, 'work'));
  repo.write(STARTING_FILES);
  repo.git('init', '--template=');
  repo.git('init', '--template=', '--bare', '../origin.git');
  repo.git('remote', 'add', 'origin', '../origin.git');
  repo.commit({}, 'Start');
  installGates(repo);
  repo.land({}, 'Install the gates');
  repo.git('branch', '--set-upstream-to=origin/main');
  return folder;
}

interface GatedOptions {
  /** Top-level keys of the config on main. The check `test` runs `true` unless `checks` is given. */
  config?: object;
  /** More files on main. */
  files?: Files;
  branch?: string;
}

/** A repository with real hooks and a bare origin that has main, on a new branch `work`. */
export function gatedRepo({ config, files, branch = 'work' }: GatedOptions = {}) {
  template ??= gatedTemplate();
  const folder = tempFolder('gated');
  cpSync(template, folder, { recursive: true, verbatimSymlinks: true });
  const repo = new TestRepo(join(folder, 'work'));
  // The copy would otherwise arm itself again at its first commit.
  rmSync(repo.path('.git/gates/wiring-1/locations'));
  writeIncludedFiles({ root: repo.root, gitDir: repo.path('.git'), commonDir: repo.path('.git') });
  repo.git('update-index', '-q', '--refresh');
  if (config) repo.configure(config);
  if (config || files) repo.land(files ?? {}, 'Set up');
  if (branch !== 'main') repo.git('switch', '--quiet', '--create', branch);
  return repo;
}
