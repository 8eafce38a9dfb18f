import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listWorkingFiles } from '../../git/objects.ts';
import type { Repo } from '../../git/repo.ts';
import { managerCommand } from '../package/manager.ts';
import type { Project } from '../package/project.ts';
import { findRecipe } from './makefile.ts';
import { textOf } from './text-of.ts';

const QUICK_SCRIPTS = ['test:unit', 'typecheck', 'type-check', 'lint', 'check'];
const QUICK_BY_FULL: Record<string, string> = { 'cargo test': 'cargo check', 'go test ./...': 'go vet ./...' };

/** What `npm init` writes. */
export const isPlaceholder = (script: string): boolean => script.includes('no test specified');

/** A command at the root comes before that of a project in a folder. */
export function findTestCommand(repo: Repo, project: Project | undefined): string | undefined {
  const script = project?.manifest.scripts.test;
  // `bun test` is bun's own runner, not the script.
  const words = project?.manager === 'bun' ? 'run test' : 'test';
  const ofProject = project && script && !isPlaceholder(script) ? managerCommand(project, words) : undefined;
  return project?.folder === '.' ? (ofProject ?? otherTestCommand(repo)) : (otherTestCommand(repo) ?? ofProject);
}

/** Something to run at each commit where the whole suite is too slow for that. */
export function findQuickCommand(repo: Repo, project: Project | undefined, full = ''): string | undefined {
  const script = QUICK_SCRIPTS.find((name) => project?.manifest.scripts[name]);
  if (project && script) return managerCommand(project, `run ${script}`);
  return QUICK_BY_FULL[full] ?? makeCommand(repo, ['lint']);
}

/** Where installed packages hold the path of the working tree, an isolated copy needs an install of its own. */
export function findSetupCommand(repo: Repo, project: Project | undefined, test = ''): string | undefined {
  const [runner = ''] = test.split(' run ');
  if (runner === 'uv' || runner === 'poetry') return runner === 'uv' ? 'uv sync --frozen' : 'poetry install';
  if (project?.manager !== 'yarn-berry') return undefined;
  const hasNodeModules = /^nodeLinker: *["']?(node-modules|pnpm)/m.test(
    textOf(repo, join(project.folder, '.yarnrc.yml')),
  );
  return hasNodeModules ? undefined : managerCommand(project, 'install --immutable');
}

function otherTestCommand(repo: Repo): string | undefined {
  const has = (file: string) => existsSync(join(repo.root, file));
  if (has('Cargo.toml')) return 'cargo test';
  if (has('go.mod')) return 'go test ./...';
  const pytest = has('uv.lock') ? 'uv run pytest' : has('poetry.lock') ? 'poetry run pytest' : 'pytest';
  const namesPytest = ['pyproject.toml', 'setup.cfg', 'tox.ini'].some((file) => textOf(repo, file).includes('pytest'));
  if (namesPytest || has('pytest.ini') || has('conftest.py')) return pytest;
  const hasPythonTests = () => listWorkingFiles(repo).some((path) => /(^|\/)test_[^/]*\.py$|_test\.py$/.test(path));
  return makeCommand(repo, ['test', 'check']) ?? (hasPythonTests() ? pytest : undefined);
}

function makeCommand(repo: Repo, goals: readonly string[]): string | undefined {
  const goal = goals.find((name) => findRecipe(repo, '.', name));
  return goal && `make ${goal}`;
}
