// Claude Code's sandbox mounts /dev/null on files that it forbids, which git then lists as untracked.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { gatedRepo } from '../support/repo.ts';

test('status and check pass over those files, the next step works, and a real untracked file is still seen', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/board.ts');
  repo.write({ 'src/board.ts': 'wider', '.bashrc': '', '.mcp.json': '' });
  const mounts = 'mount --bind /dev/null .bashrc && mount --bind /dev/null .mcp.json';
  const sandboxed = (command: string) => repo.run('unshare', ['-rm', 'sh', '-c', `${mounts} && git gates ${command}`]);
  assertPassed(sandboxed('check'));
  const [next] = /git add .*/.exec(assertPassed(sandboxed('status'), '1 change').output);
  assertPassed(repo.run('unshare', ['-rm', 'sh', '-c', `${mounts} && cd src && ${next} -m Widen`]));
  assert.is(repo.git('show', '--format=', '--name-only'), 'src/board.ts');
  repo.write({ 'stray.ts': '' });
  assert.not.match(assertBlocked(sandboxed('status'), 'stray.ts').output, '.bashrc');
});

test.run();
