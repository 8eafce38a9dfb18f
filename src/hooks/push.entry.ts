// The pre-push hook and the server's pre-receive hook. Each reads the refs being updated, and judges them.
import { readFileSync } from 'node:fs';
import { pushedRemote } from '../branch/remote.ts';
import { openBareRepo } from '../git/repo.ts';
import { runEntry } from '../output/exit.ts';
import { judgePush, judgeReceived } from '../verdict/push.ts';
import { hookRepo } from './repo.ts';

export const prePush = (name = 'origin', url = name) =>
  runEntry(() => {
    // The local name comes first and may hold spaces, as in HEAD@{1 day ago}.
    const updates = rowsOf(readFileSync(0, 'utf8')).map((row) => {
      const [newId = '', ref = '', oldId = ''] = row.slice(-3);
      return { ref, oldId, newId };
    });
    if (updates.length === 0) return 0;
    const repo = hookRepo();
    return judgePush(repo, pushedRemote(repo, name, url), updates, { evidence: 'run' });
  });

export const preReceive = () =>
  runEntry(() => {
    const updates = rowsOf(readFileSync(0, 'utf8')).map(([oldId = '', newId = '', ref = '']) => ({
      ref,
      oldId,
      newId,
    }));
    return judgeReceived(openBareRepo(), updates);
  });

function rowsOf(input: string): string[][] {
  return input
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split(' '));
}
