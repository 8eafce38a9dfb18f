import { test } from 'uvu';
import { assertPassed } from '../support/assert.ts';
import { projectRoot, run } from '../support/sandbox.ts';

/** Gitea and the runners get a network that has only loopback, so no default of theirs can listen or call elsewhere. */
function playOffline(story: string) {
  const script = 'ip link set lo up && exec "$0" --import tsx "$1"';
  const options = { cwd: projectRoot, env: { NO_COLOR: '1' } };
  const result = run('unshare', ['--net', 'sh', '-c', script, process.execPath, `test/forge/${story}.ts`], options);
  assertPassed(result, /Total: +([1-9]\d*)\s+Passed: +\1\s/);
}

test('a week of pull requests on Gitea, with the GitHub jobs under act', () => playOffline('week-on-gitea'));

test('a merge request, with the GitLab jobs under gitlab-ci-local', () => playOffline('week-on-gitlab'));

test.run();
