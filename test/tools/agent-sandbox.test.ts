// Claude Code's sandbox mounts /dev/null on files that it forbids, which git then lists as untracked.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { gatedRepo } from '../support/repo.ts';

test('status and check pass over those files, and still see a real untracked one', () => {
  const repo = gatedRepo();
  repo.approve('- modify: src/board.ts');
  repo.write({ 'src/board.ts': 'wider', '.bashrc': '', '.mcp.json': '' });
  const mounts = 'mount --bind /dev/null .bashrc && mount --bind /dev/null .mcp.json';
  const sandboxed = (command: string) => repo.run('unshare', ['-rm', 'sh', '-c', `${mounts} && git gates ${command}`]);
  assertPassed(sandboxed('check'));
  assertPassed(sandboxed('status'), '1 change');
  repo.write({ 'stray.ts': '' });
  assert.not.match(assertBlocked(sandboxed('status'), 'stray.ts').output, '.bashrc');
});

test.run();
