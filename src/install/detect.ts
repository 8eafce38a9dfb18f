// Finds out what a repository already has: its target branch, test command, make recipes and risky folders.

import { resolve } from 'node:path';
import { USUAL_DEFAULT_BRANCHES } from '../branch/targets.ts';
import { isPattern } from '../config/glob.ts';
import type { Config } from '../config/schema.ts';
import { listWorkingFiles } from '../git/objects.ts';
import { currentBranch, type Repo } from '../git/repo.ts';
import { git, tryGit } from '../git/run.ts';
import { textOrEmpty } from '../lib/files.ts';
import { findRecipe } from '../lib/makefile.ts';
import { isTestContent } from '../lib/test-paths.ts';
import { managerCommand } from './package/manager.ts';
import type { Project } from './package/project.ts';
import { CARGO_TEST, findSuites, GO_TEST, GO_WORK_TEST, type Suite, scriptSuite } from './suites.ts';

const USUAL_TARGETS = [...USUAL_DEFAULT_BRANCHES, 'develop', 'trunk'];

/** The remote's default branch, else a usual name that the remote or this clone has, else the current branch. */
export function findTarget(repo: Repo): string {
  const remotes = git(repo, ['remote']).split('\n');
  const remote = `refs/remotes/${remotes.includes('origin') ? 'origin' : remotes[0]}/`;
  const head = tryGit(repo, ['symbolic-ref', '--quiet', `${remote}HEAD`]);
  const refs = new Set(git(repo, ['for-each-ref', '--format=%(refname)', remote, 'refs/heads/']).split('\n'));
  if (head && refs.has(head)) return head.slice(remote.length);
  const usualUnder = (prefix: string) => USUAL_TARGETS.find((name) => refs.has(prefix + name));
  return usualUnder(remote) ?? usualUnder('refs/heads/') ?? currentBranch(repo) ?? 'main';
}

const QUICK_SCRIPTS = ['test:unit', 'typecheck', 'type-check', 'lint', 'check'];
const QUICK_BY_FULL: Record<string, string> = {
  'cargo test': 'cargo check',
  [CARGO_TEST]: 'cargo check --workspace',
  [GO_TEST]: 'go vet ./...',
  [GO_WORK_TEST]: GO_WORK_TEST.replace('go test', 'go vet'),
};

/** The command of the check `test`. One for the root is preferred to that of a project in a subfolder. */
export function findTestCommand(repo: Repo, project: Project | undefined): string | undefined {
  const ofProject = project && scriptSuite(repo, project);
  if (ofProject?.folder === '.') return ofProject.run;
  // The members' scripts of a workspace are only tried, as a task runner may be the way to run them.
  const isOfRoot = ({ folder, tool, doubt }: Suite) => folder === '.' && !doubt && !project?.manager.startsWith(tool);
  return (findSuites(repo, project).find(isOfRoot) ?? ofProject)?.run;
}

/** Something to run at each commit where the whole suite is too slow for that. */
export function findQuickCommand(repo: Repo, project: Project | undefined, full = ''): string | undefined {
  const script = QUICK_SCRIPTS.find((name) => project?.manifest.scripts[name]);
  if (project && script) return managerCommand(project, `run ${script}`);
  return QUICK_BY_FULL[full] ?? makeCommand(repo, ['lint']);
}

/** A value for `isolate.setup`, for tools that store the working tree's path, so that a copy needs its own install. */
export function findSetupCommand(repo: Repo, project: Project | undefined, test = ''): string | undefined {
  const [runner = ''] = test.split(' run ');
  if (runner === 'uv' || runner === 'poetry') return runner === 'uv' ? 'uv sync --frozen' : 'poetry install';
  if (project?.manager !== 'yarn-berry') return undefined;
  const hasNodeModules = /^nodeLinker: *["']?(node-modules|pnpm)/m.test(
    textOrEmpty(resolve(repo.root, project.folder, '.yarnrc.yml')),
  );
  return hasNodeModules ? undefined : managerCommand(project, 'install --immutable');
}

function makeCommand(repo: Repo, goals: readonly string[]): string | undefined {
  const goal = goals.find((name) => findRecipe(repo.root, '.', name));
  return goal && `make ${goal}`;
}

const RISKY_WORDS = {
  'high-risk': /^(o?auth[nz]?|authentication|authori[sz]ation|login|permissions?|migrations?|migrate|alembic)$/,
  critical: /^(payments?|billing|payouts?|refunds?)$/,
};
const NON_SOURCE_FOLDERS = /(^|\/)(\.[^/]+|node_modules|vendor|third[-_]party|docs?|examples?|fixtures|testdata)\//i;
const NON_CODE_FILES = /\.(md|mdx|rst|txt|png|jpe?g|gif|svg|webp|ico|s?css)$/i;

/** Globs for `modes.risk`: the folders and files of this repository that are named for auth, payments or migrations. */
export function proposeRiskGlobs(repo: Repo): Config['modes']['risk'] {
  const code = listWorkingFiles(repo).filter(
    (path) => !NON_SOURCE_FOLDERS.test(path) && !NON_CODE_FILES.test(path) && !isTestContent(path) && !isPattern(path),
  );
  const proposals = Object.entries(RISKY_WORDS).flatMap(([mode, words]) => {
    const globs = [...new Set(code.flatMap((path) => globFor(path, words)))].sort();
    return globs.length > 0 ? [[mode, globs] as const] : [];
  });
  return Object.fromEntries(proposals);
}

/** The outermost folder with such a word in its name, else the file itself. Only whole words count: not `author.ts`. */
function globFor(path: string, words: RegExp): string[] {
  const names = path.split('/');
  const depth = names.findIndex((name) =>
    name.split(/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])/).some((word) => words.test(word.toLowerCase())),
  );
  if (depth < 0) return [];
  return depth === names.length - 1 ? [path] : [`${names.slice(0, depth + 1).join('/')}/**`];
}
