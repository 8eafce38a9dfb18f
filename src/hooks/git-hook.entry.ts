// The script that bin/dispatch.sh starts for a git hook: loads the bundle that has the hook, and runs it.
import { loadBundle } from '../lib/bundle.entry.ts';
import { inheritedRunner, startRunner } from '../lib/detach.ts';

const commit = () => loadBundle('hooks/commit') as typeof import('./commit.entry.ts');
const push = () => loadBundle('hooks/push') as typeof import('./push.entry.ts');

// Once nothing is left to do, exit at once. Node would spend some milliseconds on freeing memory first.
process.once('beforeExit', () => process.exit());

const [hook, ...args] = process.argv.slice(2);
if (hook === 'pre-commit') {
  // First, so that its Node starts while this one loads and lints.
  const runner = (args[0] === 'with-runner' && inheritedRunner()) || startRunner('checks');
  commit().preCommit(runner);
} else if (hook === 'pre-merge-commit') commit().preMergeCommit();
else push().prePush(...args);
