// Projects in which other hook managers do the same work.
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { assertPassed } from '../test/support/assert.ts';
import { json } from '../test/support/install.ts';
import { npmTools, reachRegistry } from '../test/support/registry.ts';
import type { TestRepo } from '../test/support/repo.ts';
import { tempFolder, writeFiles } from '../test/support/sandbox.ts';
import { adrPath, adrText, type Texts } from './content.ts';
import { plainProject } from './project.ts';

const PACKAGES = ['husky@9.1.7', 'lint-staged@16.4.0', 'lefthook@2.3.3', '@j178/prek@0.5.3'];

interface Peer {
  /** Runs `lint` on staged ADRs in pre-commit, and `message` in commit-msg. */
  config: (lint: string, message: string) => Texts;
  install: string[];
}

const localHook = (entry: string, stage: string) => ({
  id: stage,
  name: stage,
  entry,
  language: 'system',
  stages: [stage],
});

// JSON is also YAML.
const PEERS = {
  husky: {
    config: (lint, message) => ({
      '.husky/pre-commit': 'lint-staged\n',
      '.husky/commit-msg': `${message} "$1"\n`,
      '.lintstagedrc.json': json({ 'docs/adr/*.md': lint }),
    }),
    install: [],
  },
  lefthook: {
    config: (lint, message) => ({
      'lefthook.yml': json({
        'pre-commit': { jobs: [{ glob: 'docs/adr/*.md', run: `${lint} {staged_files}` }] },
        'commit-msg': { jobs: [{ run: `${message} {1}` }] },
      }),
    }),
    install: ['install'],
  },
  prek: {
    config: (lint, message) => ({
      '.pre-commit-config.yaml': json({
        repos: [
          {
            repo: 'local',
            hooks: [{ ...localHook(lint, 'pre-commit'), files: '^docs/adr/' }, localHook(message, 'commit-msg')],
          },
        ],
      }),
    }),
    install: ['install', '--hook-type=pre-commit', '--hook-type=commit-msg'],
  },
} satisfies Record<string, Peer>;

/** A project in which another hook manager runs two empty Node scripts a commit. */
export function peerProject(name: keyof typeof PEERS, files: Texts): TestRepo {
  const scripts = tempFolder('scripts');
  const writeScripts = (text: string) => writeFiles(scripts, { 'lint.cjs': text, 'message.cjs': text });
  const { config, install } = PEERS[name];
  const settings = config(`node ${scripts}/lint.cjs`, `node ${scripts}/message.cjs`);
  const repo = installedPeer(name, { ...files, ...settings }, install);

  // An empty script leaves no sign that it ran, so for one commit both leave one.
  writeScripts(`require('fs').appendFileSync(__dirname + '/ran', require('path').basename(__filename) + ' ')`);
  repo.commit({ [adrPath(2)]: `${adrText(2)}A trial.\n` });
  assert.is(readFileSync(join(scripts, 'ran'), 'utf8'), 'lint.cjs message.cjs ');
  writeScripts('');
  return repo;
}

/** Shell commands by name. */
export type Commands = Record<string, string>;

const PARALLEL_PEERS = {
  lefthook: {
    config(commands: Commands) {
      const jobs = Object.entries(commands).map(([name, run]) => ({ name, run, glob: 'src/**' }));
      return { 'lefthook.yml': json({ 'pre-commit': { parallel: true, jobs }, 'pre-push': { parallel: true, jobs } }) };
    },
    install: ['install'],
  },
  prek: {
    config(commands: Commands) {
      // Hooks with the same priority run at the same time.
      const shared = { language: 'system', files: '^src/', pass_filenames: false, priority: 0 };
      const hooks = Object.entries(commands).map(([id, run]) => ({ ...shared, id, name: id, entry: `sh -c "${run}"` }));
      const config = { default_stages: ['pre-commit', 'pre-push'], repos: [{ repo: 'local', hooks }] };
      return { '.pre-commit-config.yaml': json(config) };
    },
    install: ['install', '--hook-type=pre-commit', '--hook-type=pre-push'],
  },
};

/** Without this, prek runs no more hooks at once than the machine has cores. */
export const PARALLEL_ENV = { PREK_CONCURRENT_HOOKS: '4' };

/** A project in which another manager runs the commands in parallel, at each commit and push that changes src/. */
export function parallelPeerProject(name: keyof typeof PARALLEL_PEERS, files: Texts, commands: Commands): TestRepo {
  const { config, install } = PARALLEL_PEERS[name];
  const repo = installedPeer(name, { ...files, ...config(commands) }, install);
  repo.git('switch', '--create', 'work');
  return repo;
}

const PUSH_ONLY_PEERS = {
  lefthook: {
    config: (run: string) => ({ 'lefthook.yml': json({ 'pre-push': { jobs: [{ run }] } }) }),
    install: ['install'],
  },
  prek: {
    config(run: string) {
      const hook = { ...localHook(`sh -c "${run}"`, 'pre-push'), pass_filenames: false };
      return { '.pre-commit-config.yaml': json({ repos: [{ repo: 'local', hooks: [hook] }] }) };
    },
    install: ['install', '--hook-type=pre-push'],
  },
};

/** Another manager at its cheapest: no hook at a commit, and the suite at the push. */
export function pushOnlyPeerProject(name: keyof typeof PUSH_ONLY_PEERS, files: Texts, suite: string): TestRepo {
  const { config, install } = PUSH_ONLY_PEERS[name];
  const repo = installedPeer(name, { ...files, ...config(suite) }, install);
  repo.git('switch', '--create', 'work');
  return repo;
}

function installedPeer(name: string, files: Texts, install: string[]): TestRepo {
  const repo = plainProject(files);
  symlinkSync(peerModules(), repo.path('node_modules'));
  assertPassed(repo.run(`node_modules/.bin/${name}`, install));
  return repo;
}

/** The settings for the registry are taken back: NODE_EXTRA_CA_CERTS alone doubles the start of Node. */
function peerModules(): string {
  const kept = new Set(Object.keys(process.env));
  reachRegistry();
  const folder = npmTools(...PACKAGES);
  for (const name of Object.keys(process.env)) if (!kept.has(name)) delete process.env[name];
  return folder;
}
