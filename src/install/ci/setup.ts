// The steps of a CI job that install what the project's checks need: its dependencies, and its language if that is not Node.

import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Config } from '../../config/schema.ts';
import { listWorkingFiles } from '../../git/objects.ts';
import type { Repo } from '../../git/repo.ts';
import { textOrEmpty } from '../../lib/files.ts';
import { readTemplate } from '../../lib/package.ts';
import { runProgram } from '../../lib/program.ts';
import { lockFiles, MANAGERS, managerCommand } from '../package/manager.ts';
import type { Project } from '../package/project.ts';

/** A review's run has the results of the run before it, and so needs no set-up. */
export const UNLESS_KNOWN = "steps.known.outputs.cache-hit != 'true' && steps.failed.outputs.cache-hit != 'true'";

/** The steps of one language. On GitHub, each is the lines of a mapping; on GitLab, a command. */
interface Steps {
  github: string[][];
  gitlab: string[];
}

export const yamlText = (text: string): string => (/^[a-z(][\w ./@&()=-]*$/i.test(text) ? text : JSON.stringify(text));
const run = (command: string) => [`run: ${yamlText(command)}`];
const everywhere = (commands: string[]): Steps => ({ github: commands.map(run), gitlab: commands });

const RUSTUP = 'command -v cargo || curl -fsSL https://sh.rustup.rs | sh -s -- -y';
const RUST: Steps = {
  github: [run(`${RUSTUP}; echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"`)],
  gitlab: [RUSTUP, 'export PATH="$PATH:$HOME/.cargo/bin"'],
};

const NEWEST_GO = "$(curl -fsSL 'https://go.dev/VERSION?m=text' | sed -n 1p).linux-$(dpkg --print-architecture)";
const GO: Steps = {
  github: [['uses: actions/setup-go@v6', 'with:', '  go-version-file: go.mod']],
  gitlab: [
    `command -v go || curl -fsSL "https://go.dev/dl/${NEWEST_GO}.tar.gz" | tar -xz -C "$gates"`,
    'export PATH="$PATH:$gates/go/bin"',
  ],
};

/** The text that takes the place of a template's set-up line, for each forge. */
export function setupText(repo: Repo, config: Config, project: Project | undefined): Record<keyof Steps, string> {
  const has = (path: string) => existsSync(join(repo.root, path));
  const runsPython = Object.values(config.checks).some((check) => /\b(pytest|python3?|tox)\b/.test(check.run));
  const languages = [
    ...(has('go.mod') ? [GO] : []),
    ...(has('Cargo.toml') ? [RUST] : []),
    ...(runsPython || ['uv.lock', 'poetry.lock', 'pyproject.toml'].some(has) ? [python(repo, has)] : []),
    everywhere(project ? nodeCommands(repo, project) : []),
  ];
  const githubStep = (lines: string[]) => [`- if: ${UNLESS_KNOWN}`, ...lines.map((line) => `  ${line}`)];
  const submodules = has('.gitmodules') ? readTemplate('ci/gitlab-submodules.yml').trimEnd().split('\n') : [];
  const gitlab = languages.flatMap((steps) => steps.gitlab).map((command) => `- ${yamlText(command)}`);
  return {
    github: indented(languages.flatMap((steps) => steps.github).flatMap(githubStep), 6),
    gitlab: indented([...submodules, ...gitlab], 4),
  };
}

const indented = (lines: string[], width: number) => lines.map((line) => `${' '.repeat(width)}${line}\n`).join('');

function python(repo: Repo, has: (path: string) => boolean): Steps {
  const version = has('.python-version') ? 'python-version-file: .python-version' : "python-version: '3.x'";
  const { github, gitlab } = everywhere(pythonCommands(repo, has));
  return {
    github: [['uses: actions/setup-python@v6', 'with:', `  ${version}`], ...github],
    gitlab: [
      "python3 -c 'import ensurepip' || (apt-get update && apt-get install --yes python3-venv)",
      'python3 -m venv "$gates/venv" && . "$gates/venv/bin/activate"',
      ...gitlab,
    ],
  };
}

function pythonCommands(repo: Repo, has: (path: string) => boolean): string[] {
  if (has('uv.lock')) return ['command -v uv || pip install uv', 'uv sync --frozen'];
  if (has('poetry.lock')) return ['command -v poetry || pip install poetry', 'poetry install'];
  const lists = ['requirements.txt', 'requirements-dev.txt', 'requirements-test.txt'].filter(has);
  const isPackage = has('setup.py') || textOrEmpty(resolve(repo.root, 'pyproject.toml')).includes('[build-system]');
  return [['pip install pytest', ...lists.map((list) => `-r ${list}`), ...(isPackage ? ['-e .'] : [])].join(' ')];
}

/** The commands that install the project's dependencies, so that its checks can run. */
function nodeCommands(repo: Repo, project: Project): string[] {
  const isLocked = listWorkingFiles(repo, lockFiles(project)).length > 0;
  const install = managerCommand(project, isLocked ? MANAGERS[project.manager].frozenInstall : 'install');
  // --force, as Node's Docker image has a yarn already. bun gets its binary in an install script, which npm 12 blocks.
  const flags = project.manager === 'bun' ? '--force --allow-scripts=bun' : '--force';
  return [
    ...(project.manager === 'npm' ? [] : [`npm install --global ${flags} ${managerPackage(repo, project)}`]),
    // GitLab runs all commands in one shell, which must stay at the root.
    project.folder === '.' ? install : `(${install})`,
  ];
}

/** The npm package of the project's manager. Newer Nodes lack corepack, and it fails on mirrors with no signatures. */
function managerPackage(repo: Repo, { manager, folder, manifest }: Project): string {
  const declared = /@(\d+\.\d+\.\d+)/.exec(manifest.packageManager ?? '')?.[1];
  // The version in use here wrote the lock file, so it can read it.
  const inUse = () => runProgram(MANAGERS[manager].program, ['--version'], { cwd: join(repo.root, folder) }).output;
  const version = declared ?? /^\d+(?=\.)/m.exec(inUse())?.[0] ?? 'latest';
  return `${manager === 'yarn-berry' ? '@yarnpkg/cli-dist' : manager}@${version}`;
}
