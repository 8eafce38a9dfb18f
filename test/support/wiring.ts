import { chmodSync } from 'node:fs';
import { projectRoot } from './sandbox.ts';

const HOOKS = {
  'pre-commit': ['node', 'dist/hooks/pre-commit.cjs'],
  'pre-merge-commit': ['node', 'dist/hooks/pre-merge-commit.cjs'],
  'pre-push': ['node', 'dist/hooks/pre-push.cjs'],
  'commit-msg': ['sh', 'bin/commit-msg.sh'],
};

export function installGates(repo) {
  const config = { version: 1, checks: { test: { run: 'true' } } };
  repo.write({ '.gates/config.json': JSON.stringify(config), '.gitignore': '/plans/\n' });
  armClone(repo);
}

export function armClone(repo) {
  for (const [hook, [program, file]] of Object.entries(HOOKS)) {
    const entry = `${projectRoot}/${file}`;
    repo.write({ [`.git/hooks/${hook}`]: `#!/bin/sh\n[ -f '${entry}' ] || exit 0\nexec ${program} '${entry}' "$@"\n` });
    chmodSync(repo.path(`.git/hooks/${hook}`), 0o755);
  }
}
